#pragma once

#include "profiler/device_clock.h"
#include "profiler/journal.h"

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

namespace nadir::profiler {

/// A kernel or a transfer, and the profiler's timestamp events that time it.
struct Timed {
    uint32_t name;
    ze_context_handle_t context;
    /// The command signals this, or else a barrier after it does.
    ze_event_handle_t event;
    /// In the second case, a barrier before it signals this.
    ze_event_handle_t opening = nullptr;
    /// The program's, whose times are closer if they lie between those two. On an immediate list, the append
    /// may compile the kernel after the opening.
    ze_event_handle_t programs = nullptr;

    void resetEvents() const;
};

/// The commands that have been submitted, until their times are in the journal. The caller locks.
class Runs {
public:
    explicit Runs(Journal &journal) : journal_(journal) {}

    uint32_t addTrack(ze_device_handle_t device, std::string_view kind);

    /// An unsignalled timestamp event; null if the driver has none to give.
    ze_event_handle_t borrow(ze_context_handle_t context);
    void giveBack(const Timed &command);

    /// The events of a command that runs `once` are given back afterwards.
    void expect(const Timed &command, uint32_t track, bool once);
    bool expects(ze_event_handle_t event) const { return pending_.contains(event); }
    /// Records the event's command now, if there is one: as untimed, if it has not finished.
    void settle(ze_event_handle_t event);
    /// The program's event may be read until it is released, which is before it changes or goes.
    void watch(const Timed &command);
    void release(ze_event_handle_t programs);
    void releaseAll();
    /// Records those that have finished.
    void collect();
    void settleAll();
    /// Settles the context's commands, and destroys the events that were borrowed from it.
    void dropContext(ze_context_handle_t context);

private:
    struct Run {
        Timed command;
        uint32_t track;
        bool once;
        uint64_t serial;
        std::optional<ze_kernel_timestamp_data_t> programs;
    };
    struct Track {
        DeviceClock *clock;
        /// In the order of submission, with each run's serial. One that has been settled is stale.
        std::deque<std::pair<ze_event_handle_t, uint64_t>> waiting;
    };
    struct Supply {
        std::vector<ze_event_pool_handle_t> pools;
        std::vector<ze_event_handle_t> all;
        std::vector<ze_event_handle_t> free;
    };

    /// Returns false if it has not finished.
    bool record(Run &run);
    static void readPrograms(Run &run);

    Journal &journal_;
    std::unordered_map<ze_event_handle_t, Run> pending_;
    /// From the program's event to the profiler's.
    std::unordered_map<ze_event_handle_t, ze_event_handle_t> watched_;
    uint64_t serial_ = 0;
    std::deque<Track> tracks_;
    /// The tracks on which something waits.
    std::vector<uint32_t> busy_;
    std::map<ze_device_handle_t, DeviceClock> clocks_;
    std::map<ze_context_handle_t, Supply> supplies_;
};

} // namespace nadir::profiler
