// A thread group: its threads as they are dispatched, its shared local memory and its barriers.
#pragma once

#include "eu/seat.h"
#include "eu/thread.h"

#include <span>
#include <vector>

namespace nadir::emulator::eu {

class Group {
public:
    Group(const Shared &shared, std::unique_ptr<Seat> seat);
    Group(const Group &) = delete;
    Group &operator=(const Group &) = delete;

    void dispatch(const Launch::Triple &id);
    /// Gives the next thread that can run a turn. Returns the steps that it took.
    int runTurn();
    bool ended() const { return live_ == 0; }

    /// The thread that runs on the other EU of a fused pair.
    Thread &partnerOf(const Thread &thread);
    std::byte *localMemory(std::uint64_t offset, std::size_t size);
    /// `request` is word 2 of the message.
    void signalBarrier(Thread &thread, std::uint32_t request);

private:
    struct Barrier {
        std::uint32_t request = 0, producers = 0;
        std::vector<Thread *> consumers;
    };

    void seatThread(Thread &thread, std::uint32_t index) const;
    void writePayload(Thread &thread, std::uint32_t index) const;
    void openIfComplete(std::uint32_t id);
    [[noreturn]] void blame(const Thread &thread, const char *reason) const;

    const Shared &shared_;
    std::unique_ptr<Seat> seat_;
    Launch::Triple id_{};
    std::vector<Thread> threads_;
    std::vector<std::byte> localMemory_;
    std::vector<Barrier> barriers_;
    std::uint32_t live_ = 0, next_ = 0;
};

} // namespace nadir::emulator::eu
