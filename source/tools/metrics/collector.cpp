#include "tools/metrics/collector.h"

#include "base/error.h"
#include "base/numbers.h"

#include <algorithm>

namespace nadir::metrics {
namespace {

using namespace std::chrono_literals;

constexpr size_t usualBufferBytes = 16 << 20;
constexpr size_t largestBufferBytes = 128 << 20;
/// A set's rows lie in one more run for each loss. A read of the advised size has room for this many.
constexpr size_t advisedRuns = 8;

} // namespace

Collector::Collector(const Group &group, std::chrono::nanoseconds period, uint32_t threshold,
                     backend::EventRef event)
    : definition_(group.definition()), event_(std::move(event)) {
    const size_t sets = group.parts().size();
    const size_t reportBytes = definition_.reportBytes;
    // Programs divide the size for all reports by that for one, headers included, to see how many fit.
    const size_t roomEach = 2 + (rawHeaderBytes + runEntryBytes + reportBytes - 1) / reportBytes;
    threshold_ =
        static_cast<uint32_t>(std::clamp<size_t>(threshold, 1, largestBufferBytes / reportBytes / roomEach));
    capacity_ = roundUp(std::max(usualBufferBytes / reportBytes, roomEach * threshold_), sets);
    pause_ = 1s;
    for (const Group::Part &part : group.parts()) {
        const auto &stream = streams_.emplace_back(part.source->openStream(*part.group, period));
        buffers_.emplace_back(definition_, capacity_ / sets);
        period_ = stream->period();
        pause_ = std::min(pause_, stream->patience() / 2);
    }
    if (event_)
        pause_ = std::min<std::chrono::nanoseconds>({pause_, 10ms, period_ * threshold_ / 2});
    pause_ = std::max<std::chrono::nanoseconds>(pause_, 200us);
}

void Collector::run() noexcept {
    std::unique_lock lock(mutex_);
    while (!closing_.wait_for(lock, pause_, [&] { return streams_.empty(); })) {
        collect();
        // A program that waits for the event learns of a failure from the read that follows.
        if (event_ && (rows() >= threshold_ || failure_) && !event_->isSignalled())
            event_->signal();
    }
}

void Collector::close() noexcept {
    const std::lock_guard lock(mutex_);
    streams_.clear();
    closing_.notify_one();
}

void Collector::collect() noexcept {
    try {
        for (size_t set = 0; set < streams_.size() && !failure_; ++set)
            streams_[set]->collect(buffers_[set]);
    } catch (...) {
        failure_ = std::current_exception();
    }
}

size_t Collector::rows() const {
    size_t total = 0;
    for (const ReportBuffer &buffer : buffers_)
        total += buffer.rows();
    return total;
}

size_t Collector::bytesFor(uint32_t reports) const {
    const size_t rows = std::clamp<size_t>(reports, 1, capacity_);
    return rawHeaderBytes + std::min(rows, buffers_.size() * advisedRuns) * buffers_.front().runBytes(0) +
           rows * definition_.reportBytes;
}

Collector::Result Collector::read(uint32_t reports, std::span<std::byte> to) {
    if (const size_t least = rawHeaderBytes + buffers_.front().runBytes(1); to.size() < least)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "*pRawDataSize is {}, but one report of {} needs {} bytes",
             to.size(), quote(definition_.name), least);
    const std::lock_guard lock(mutex_);
    collect();
    if (failure_ && rows() == 0)
        std::rethrow_exception(failure_);
    Result result{0, false};
    if (rows() != 0 && reports != 0)
        result.bytes = writeRawData(to, definition_, takeFairly(buffers_, {reports, to.size()}));
    for (ReportBuffer &buffer : buffers_)
        result.lost = buffer.takeLoss() || result.lost;
    if (event_ && rows() < threshold_ && !failure_)
        event_->reset();
    return result;
}

backend::Operation Collector::marker(size_t set, uint32_t value) {
    return streams_[set]->marker(value);
}

} // namespace nadir::metrics
