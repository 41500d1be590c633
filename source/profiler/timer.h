#pragma once

#include "profiler/runs.h"

#include <optional>
#include <span>
#include <unordered_set>
#include <utility>

namespace nadir::profiler {

/// Follows the program's lists, kernels and events, and has each kernel and transfer signal a timestamp
/// event. Any thread may use it. It holds no lock while a call of the program's is in the driver, as that may
/// block.
///
/// The command signals an event of the profiler's, and a barrier after it the program's. But the program may
/// read the times of its event, so unless that is known to have none, the command keeps it and is timed by
/// two barriers.
///
/// A mutable command must stay the next one after its id, and keep a signal that may be updated. A captured
/// one runs when the profiler cannot reset its event. Where that rules out both ways, the command is not
/// timed.
class Timer {
public:
    explicit Timer(Journal &journal) : journal_(journal), runs_(journal) {}

    void addList(ze_command_list_handle_t list, ze_context_handle_t context, ze_device_handle_t device,
                 bool immediate);
    void addQueue(ze_command_queue_handle_t queue, ze_device_handle_t device);
    void addKernel(ze_kernel_handle_t kernel, const char *name);
    /// A pool or event without timestamps.
    void addPlain(const void *poolOrEvent);
    void addEvent(ze_event_pool_handle_t pool, ze_event_handle_t event);

    /// The list's next command has this id, and these flags.
    void addCommandId(ze_command_list_handle_t list, uint64_t id, ze_mutable_command_exp_flags_t flags);
    void switchKernel(ze_command_list_handle_t list, uint64_t id, ze_kernel_handle_t kernel);
    void beginCapture(ze_command_list_handle_t primary);
    void endCapture(ze_command_list_handle_t primary);

    /// These come before the driver is told.
    void clearList(ze_command_list_handle_t list);
    void resetEvent(ze_event_handle_t event);
    void dropEvent(ze_event_handle_t event);
    void dropPool(ze_event_pool_handle_t pool);
    void dropContext(ze_context_handle_t context);

    struct Work {
        /// Null for a transfer.
        ze_kernel_handle_t kernel;
        const char *transfer;
    };
    /// Empty if it cannot be timed.
    std::optional<Timed> prepare(ze_command_list_handle_t list, Work work, ze_event_handle_t signal,
                                 bool waits);
    void conclude(ze_command_list_handle_t list, const Timed &command, bool appended);

    /// Around the execution of recorded lists. `executor` is a queue or an immediate list.
    void prepareLists(std::span<const ze_command_list_handle_t> lists);
    void concludeLists(void *executor, std::span<const ze_command_list_handle_t> lists);

    void collect();
    void finish();

private:
    struct List {
        ze_context_handle_t context;
        bool immediate;
        /// One that is not timed has no event.
        std::vector<Timed> recorded;
        /// Until a wait for it has been in vain.
        bool worthWaitingFor = true;
        /// The ids that the next command gets, and whether its signal may be updated.
        std::vector<uint64_t> nextIds;
        bool nextKeepsSignal = false;
        /// The position in `recorded` of each timed command that has an id.
        std::unordered_map<uint64_t, size_t> positions;
    };
    struct Executor {
        ze_device_handle_t device;
        const char *kind;
        /// From its first use on.
        std::optional<uint32_t> track;
    };

    uint32_t nameId(Record::Kind kind, const char *name);
    uint32_t trackOf(const void *executor);
    void prepareList(ze_command_list_handle_t list);
    bool mayBeCaptured(ze_command_list_handle_t list, bool waits) const;

    std::mutex mutex_;
    Journal &journal_;
    Runs runs_;
    std::unordered_map<ze_command_list_handle_t, List> lists_;
    std::unordered_map<const void *, Executor> executors_;
    std::unordered_map<ze_kernel_handle_t, uint32_t> kernels_;
    std::map<std::pair<Record::Kind, std::string>, uint32_t> names_;
    std::unordered_set<const void *> plain_;
    /// The primary lists of the captures that are under way.
    std::unordered_set<ze_command_list_handle_t> capturing_;
};

} // namespace nadir::profiler
