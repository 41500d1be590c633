#pragma once

#include "backend/queue.h"
#include "common/sync/event_state.h"

#include <deque>
#include <set>

namespace nadir::backend {

/// The scheduler in front of every back end's Queue.
///
/// Level Zero lets a command wait for a signal that nobody has submitted yet. A device that waited for it
/// would tie up a thread or an engine, or deadlock. So a stream holds such a command back, with all behind
/// it, and the thread that signals the event submits them. Ready work goes to the queue at once, on the
/// caller's thread. Any thread may call anything.
class Stream : public std::enable_shared_from_this<Stream> {
public:
    /// A place in the stream: the number of commands up to there.
    using Ticket = uint64_t;

    explicit Stream(std::unique_ptr<Queue> queue) : queue_(std::move(queue)) {}

    /// Accepts all of the runs or, by throwing, none. Returns the ticket of their end.
    Ticket enqueue(std::span<const CommandRun> runs);

    /// The ticket of everything enqueued so far.
    Ticket end() const { return enqueued_; }

    /// Returns false if the deadline comes first.
    bool wait(Ticket ticket, os::Deadline deadline) { return queue_->wait(ticket, deadline); }

    /// The ticket of everything that is not held back.
    Ticket submitted();
    /// The ticket of the last command that is held back and names `memory`, or else submitted().
    Ticket lastUseOf(std::span<const std::byte> memory);

    /// Waits for the work that can run, and discards what is held back. Returns how many commands that is.
    uint64_t close() noexcept;

private:
    /// A long run that has been prepared, and has no events. When it comes again, nothing looks through it.
    struct Known {
        std::weak_ptr<const Command> owner;
        const Command *first = nullptr;
        size_t count = 0;
    };

    bool isKnown(const CommandRun &run) const;
    void holdBack(std::span<const CommandRun> runs);
    /// Takes back all that is held.
    void withdraw() noexcept;
    void submitReady();
    bool waitsAreOver(const Command &command);
    void resume(bool signalled) noexcept;
    void lose(std::unique_lock<std::mutex> &lock) noexcept;

    const std::unique_ptr<Queue> queue_;
    std::mutex mutex_;
    std::deque<CommandRun> held_;
    /// For the events that those wait for.
    std::set<std::shared_ptr<void>> watchers_;
    std::array<Known, 16> known_;
    size_t nextKnown_ = 0;
    std::atomic<Ticket> enqueued_{0};
    Ticket submitted_ = 0;
    /// How many waits of the first held command are over.
    size_t waitsPassed_ = 0;
    bool started_ = false;
    bool listening_ = false;
    bool lost_ = false;
    /// A reset has been enqueued since the last command that waits.
    bool resetPending_ = false;
};

} // namespace nadir::backend
