#pragma once

#include "common/sync/event_state.h"
#include "common/sync/timeline.h"
#include "devices/nvidia/queue/encoder.h"
#include "devices/nvidia/queue/graphs.h"

namespace nadir::nvidia {

/// The commands of one CUDA stream, from their submission to their signals.
///
/// They go to the stream on the submitting thread. A mark follows only where somebody is to learn of their
/// end: the GPU writes their count to host memory. Whoever looks at that word next retires them, which is a
/// waiter as a rule, and otherwise the pipeline's thread. Any thread may call anything.
class Pipeline final : public backend::Signaller, public std::enable_shared_from_this<Pipeline> {
public:
    /// The caller has a Gpu::Use.
    explicit Pipeline(Gpu &gpu);

    /// These are as a backend::Queue's.
    void start(std::function<void()> reportLoss);
    void prepare(std::span<const backend::Command> commands);
    void submit(backend::CommandRun run);
    bool wait(uint64_t count, os::Deadline deadline);
    void markLost() noexcept;
    /// Its thread ends when nothing is left to do.
    void close() noexcept;

    void approach(uint64_t count, os::Deadline deadline) override;
    void hurry(uint64_t count) noexcept override;

private:
    using Stamps = std::array<uint64_t, 2>;

    /// Commands that the stream has. Only the last may signal or reset an event.
    struct Issued {
        backend::CommandRun run;
        /// With it, so many commands have been issued.
        uint64_t count;
        /// The Stamps of a timed signal.
        std::shared_ptr<backend::Block> stamps;
    };

    // These are called with the mutex held, and with a Gpu::Use.
    void issue();
    void issueOne(const backend::Command &command);
    void noteIssued(size_t count, std::shared_ptr<backend::Block> stamps = nullptr);
    backend::CommandRun take(size_t count);
    void mark();

    void serve() noexcept;
    void ring() noexcept;
    bool isWanted() const { return awaitsHost_ || retired_ < wanted_; }
    /// Who looks. The host's part of a command may take long, and the application's functions may take its
    /// locks.
    enum class Looker : uint8_t { Hasty, Patient, OwnThread };
    /// One look, which a loss ends quietly. It sees to a mark for `count` commands.
    void advance(uint64_t count, os::Deadline now, Looker looker) noexcept;
    void retire();
    void finish(const backend::Command &command, Stamps stamps, uint64_t count);
    void runOnHost(Looker looker);
    void tellOfLoss() noexcept;

    Gpu &gpu_;
    Encoder encoder_;
    Graphs graphs_;
    const std::shared_ptr<backend::Block> progressMemory_;
    /// The latest mark that the GPU has passed.
    uint64_t &progress_;
    std::function<void()> reportLoss_;
    std::atomic<const char *> causeOfLoss_{nullptr};
    backend::Timeline finished_;

    std::mutex mutex_;
    /// Not yet given to the stream.
    std::deque<backend::CommandRun> backlog_;
    /// So many of the backlog are known to have no graph.
    size_t singles_ = 0;
    std::deque<Issued> inFlight_;
    std::atomic<uint64_t> issued_{0};
    std::atomic<uint64_t> marked_{0};
    /// The first of the backlog is the host's to run.
    std::atomic<bool> awaitsHost_{false};

    /// Commands finish in order, so on one thread at a time.
    std::mutex retiring_;
    std::atomic<uint64_t> retired_{0};
    /// Somebody sleeps until so many commands have been retired.
    std::atomic<uint64_t> wanted_{0};
    std::atomic<os::Deadline> nextHealthCheck_{};

    std::atomic<uint32_t> rings_{0};
    enum class Rest : uint8_t { None, Nap, Sleep };
    std::atomic<Rest> rest_{Rest::None};
    std::atomic<bool> isClosed_{false};
    std::atomic<bool> isLost_{false};
};

} // namespace nadir::nvidia
