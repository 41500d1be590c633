#pragma once

#include "handles.h"

#include <condition_variable>
#include <deque>

namespace stand_in {

/// One entry of a stream. It runs on the stream's thread, and may throw a Failure, which is then sticky.
using Work = std::function<void()>;

/// A launch queue, and the thread that runs its entries in order. Any thread may call anything.
/// The thread starts with the first entry, and ends once the stream is closed and empty.
class Stream : public std::enable_shared_from_this<Stream> {
public:
    static constexpr int leastPriority = 0, greatestPriority = -5;
    static constexpr size_t capacity = 1024;

    /// In the current context.
    explicit Stream(int priority);

    /// Fails the call unless the handle is live and of the current context.
    static std::shared_ptr<Stream> find(CUstream handle);
    /// Waits for all that has been queued in the current context so far, also on destroyed streams.
    static void synchronizeAll();

    /// Blocks while the launch queue is full.
    void enqueue(Work work);
    bool isIdle();
    /// Waits for all that has been queued so far.
    void synchronize();
    void close();

    CUctx_st *const context;
    const int priority;

private:
    void serve();

    std::mutex mutex_;
    std::condition_variable changed_;
    /// An entry stays in it while it runs.
    std::deque<Work> queue_;
    uint64_t finished_ = 0;
    bool hasThread_ = false;
    bool isClosed_ = false;
};

using Streams = Handles<CUstream, Stream>;

/// Queues the work, or records it if the stream is capturing.
void submit(CUstream stream, Work work);

/// For work that waits on the GPU. It ends with a throw if there is a fault.
void spinUntil(const std::function<bool()> &condition);

} // namespace stand_in
