#include "devices/intel/queue/channel_group.h"

#include "os_interface/clock.h"

#include <cstring>
#include <thread>

namespace nadir::intel {
namespace {

constexpr size_t arrivalBytes = 64;

static_assert(Hardware::mostTiles <= backend::FenceValue{}.counters.size());

} // namespace

ChannelGroup::ChannelGroup(Gpu &gpu, std::vector<Channel *> channels)
    : gpu_(gpu), channels_(std::move(channels)), barrier_(*this) {}

bool ChannelGroup::hasReached(const backend::FenceValue &fence) const noexcept {
    for (size_t tile = 0; tile < channels_.size(); ++tile)
        if (!channels_[tile]->hasFinished(fence.counters[tile]))
            return false;
    return true;
}

void ChannelGroup::wait(const backend::FenceValue &fence) const {
    using namespace std::chrono_literals;
    const os::Deadline start = os::Clock::now();
    while (!hasReached(fence)) {
        const auto waited = os::Clock::now() - start;
        if (waited < 50us) {
            std::this_thread::yield();
            continue;
        }
        // i915 wakes a sleeper at the end of a batch only. And a tile that waits for one that has failed
        // would wait for ever, so each gets its turn.
        const auto timeout =
            fence.endsBatch || first().polls() ? 100ms : std::min<os::Clock::duration>(waited / 4, 2ms);
        for (size_t tile = 0; tile < channels_.size(); ++tile)
            if (!channels_[tile]->hasFinished(fence.counters[tile]))
                channels_[tile]->sleep(fence.counters[tile], timeout);
    }
}

void ChannelGroup::poll(const backend::FenceValue &fence) const {
    for (size_t tile = 0; tile < channels_.size(); ++tile)
        if (!channels_[tile]->hasFinished(fence.counters[tile]))
            channels_[tile]->sleep(fence.counters[tile], {});
}

void ChannelGroup::drain() const {
    backend::FenceValue end{.endsBatch = true};
    for (size_t tile = 0; tile < channels_.size(); ++tile) {
        const std::lock_guard lock(channels_[tile]->mutex());
        channels_[tile]->requireAlive();
        end.counters[tile] = channels_[tile]->submit();
    }
    wait(end);
}

void ChannelGroup::park() const noexcept {
    for (Channel *channel : channels_)
        channel->park();
}

void ChannelGroup::prepare(const backend::Launch &launch) const {
    for (Channel *channel : channels_) {
        const std::lock_guard lock(channel->mutex());
        channel->prepare(launch);
    }
}

ChannelGroup::TileBarrier::TileBarrier(const ChannelGroup &group) {
    if (group.channels_.size() == 1)
        return;
    channels_ = group.channels_;
    arrivals_ = group.gpu_.ownMemory().allocate(OwnMemory::Use::Exchange, channels_.size() * arrivalBytes);
    std::memset(arrivals_->data(), 0, channels_.size() * arrivalBytes);
}

// No tile gets more than one barrier ahead, so a count that has changed is high enough.
void ChannelGroup::TileBarrier::emit(uint32_t next) {
    for (size_t tile = 0; tile < channels_.size(); ++tile) {
        channels_[tile]->store(arrivals_->data() + tile * arrivalBytes, next);
        for (size_t other = 0; other < channels_.size(); ++other)
            if (other != tile)
                channels_[tile]->waitWhile(arrivals_->data() + other * arrivalBytes, count_);
    }
    count_ = next;
}

void ChannelGroup::TileBarrier::emit() {
    emit(count_ + 1);
}

void ChannelGroup::TileBarrier::emitLast() {
    // In a cycle of fewer than three counts, one ahead would be the same as one behind.
    while (count_ < 2)
        emit();
    emit(0);
}

bool ChannelGroup::Writer::makeRoom() {
    const auto &channels = group_.channels_;
    if (!locks_[0])
        for (size_t tile = 0; tile < channels.size(); ++tile)
            locks_[tile] = std::unique_lock(channels[tile]->mutex());
    for (const Channel *channel : channels)
        channel->requireAlive();
    hasWritten_ = true;
    bool hasRoom = true;
    for (size_t tile = 0; tile < channels.size(); ++tile) {
        roomAt_.counters[tile] = channels[tile]->makeRoom();
        hasRoom = hasRoom && roomAt_.counters[tile] == 0;
    }
    return hasRoom;
}

void ChannelGroup::Writer::launch(const backend::Launch &launch, LaunchResources *resources) {
    // Groups that wait for each other must all be on one tile.
    const uint32_t shares = launch.cooperative ? 1 : static_cast<uint32_t>(group_.channels_.size());
    for (uint32_t tile = 0; tile < shares; ++tile)
        group_.channels_[tile]->launch(launch, resources, {tile, shares});
    group_.barrier_.emit();
}

bool ChannelGroup::Writer::transfer(const Transfer &transfer, uint64_t &piece) {
    if (group_.first().computes()) {
        const backend::Launch kernel = group_.gpu_.copyKernels().launchFor(transfer);
        if (!makeRoom())
            return false;
        for (Channel *channel : group_.channels_)
            channel->prepare(kernel);
        launch(kernel, nullptr);
        return true;
    }
    for (const uint64_t pieces = group_.first().countPieces(transfer); piece < pieces; ++piece) {
        if (!makeRoom())
            return false;
        group_.first().blit(transfer, piece);
    }
    return true;
}

const backend::FenceValue &ChannelGroup::Writer::endStep() {
    if (std::exchange(hasWritten_, false)) {
        for (size_t tile = 0; tile < group_.channels_.size(); ++tile)
            group_.written_.counters[tile] = group_.channels_[tile]->endStep();
        group_.written_.endsBatch = false;
    }
    return group_.written_;
}

const backend::FenceValue &ChannelGroup::Writer::submit() {
    for (size_t tile = 0; tile < locks_.size() && locks_[tile]; ++tile) {
        group_.written_.counters[tile] = group_.channels_[tile]->submit();
        group_.written_.endsBatch = true;
    }
    locks_ = {};
    hasWritten_ = false;
    return group_.written_;
}

backend::FenceValue ChannelGroup::start(const Transfer &transfer) {
    for (uint64_t piece = 0;;) {
        Writer writer(*this);
        const bool done = writer.transfer(transfer, piece);
        if (const backend::FenceValue &end = writer.submit(); done)
            return end;
        wait(writer.roomAt());
    }
}

} // namespace nadir::intel
