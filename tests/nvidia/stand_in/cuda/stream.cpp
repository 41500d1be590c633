#include "stream.h"

#include "capture.h"
#include "contexts.h"
#include "controls.h"

#include <algorithm>
#include <cfenv>
#include <thread>

namespace stand_in {
namespace {

/// The streams that have a thread. A destroyed one stays until its work has ended.
using ServedStreams = Handles<uint64_t, Stream>;

} // namespace

Stream::Stream(int priority)
    : context(currentContext()), priority(std::clamp(priority, greatestPriority, leastPriority)) {}

std::shared_ptr<Stream> Stream::find(CUstream handle) {
    // It would wait for the application's blocking streams, and invalidate their captures.
    if (handle == nullptr || handle == CU_STREAM_LEGACY)
        failUnsupported("the legacy stream, which the driver must not use");
    auto stream = Streams::find(handle);
    require(stream->context == currentContext(), CUDA_ERROR_INVALID_CONTEXT);
    return stream;
}

void Stream::synchronizeAll() {
    for (const auto &[id, stream] : ServedStreams::all())
        if (stream->context == currentContext())
            stream->synchronize();
}

void Stream::enqueue(Work work) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queue_.size() < capacity; });
    requireNoFault();
    if (!hasThread_) {
        std::thread([self = shared_from_this(), id = ServedStreams::add(shared_from_this())] {
            self->serve();
            ServedStreams::remove(id);
        }).detach();
        hasThread_ = true;
    }
    queue_.push_back(std::move(work));
    changed_.notify_all();
}

bool Stream::isIdle() {
    const std::lock_guard lock(mutex_);
    // Work that faults leaves the queue too, which must not look like success.
    requireNoFault();
    return queue_.empty();
}

void Stream::synchronize() {
    std::unique_lock lock(mutex_);
    const uint64_t queued = finished_ + queue_.size();
    changed_.wait(lock, [&] { return finished_ >= queued; });
    requireNoFault();
}

void Stream::close() {
    const std::lock_guard lock(mutex_);
    isClosed_ = true;
    changed_.notify_all();
}

void Stream::serve() {
    // A GPU does not inherit the floating-point mode of the thread that gives it work.
    std::fesetenv(FE_DFL_ENV);
    for (std::unique_lock lock(mutex_);;) {
        changed_.wait(lock, [&] { return !queue_.empty() || isClosed_; });
        if (queue_.empty())
            return;
        const Work work = std::move(queue_.front());
        lock.unlock();
        try {
            requireNoFault();
            work();
        } catch (const Failure &failure) {
            injectFault(failure.code);
        }
        lock.lock();
        queue_.pop_front();
        ++finished_;
        changed_.notify_all();
    }
}

void submit(CUstream stream, Work work) {
    const auto found = Stream::find(stream);
    if (!recordIfCapturing(stream, work))
        found->enqueue(std::move(work));
}

void spinUntil(const std::function<bool()> &condition) {
    for (; !condition(); std::this_thread::sleep_for(std::chrono::microseconds(50)))
        requireNoFault();
}

} // namespace stand_in
