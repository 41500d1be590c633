#include "devices/intel/gpu/feeder.h"

#include <cstring>
#include <thread>

namespace nadir::intel {
namespace {

constexpr size_t arrivalBytes = 64;

} // namespace

Feeder::Feeder(Gpu &gpu, std::vector<Channel *> channels) : gpu_(gpu), channels_(std::move(channels)) {
    if (channels_.size() > 1) {
        arrivals_ = gpu.ownMemory().allocate(OwnMemory::Use::Exchange, channels_.size() * arrivalBytes);
        std::memset(arrivals_->data(), 0, channels_.size() * arrivalBytes);
    }
}

bool Feeder::hasReached(const Point &point) const {
    for (size_t tile = 0; tile < channels_.size(); ++tile)
        if (!channels_[tile]->hasFinished(point[tile]))
            return false;
    return true;
}

void Feeder::await(const Point &point, bool endsBatch) const {
    using namespace std::chrono_literals;
    const os::Deadline start = os::Clock::now();
    while (!hasReached(point)) {
        const auto waited = os::Clock::now() - start;
        if (waited < 50us) {
            std::this_thread::yield();
            continue;
        }
        // i915 wakes a sleeper at the end of a batch only. And a tile that waits for one that has failed
        // would wait for ever, so each gets its turn.
        const auto nap =
            endsBatch || first().polls() ? 100ms : std::min<os::Clock::duration>(waited / 4, 2ms);
        for (size_t tile = 0; tile < channels_.size(); ++tile)
            if (!channels_[tile]->hasFinished(point[tile]))
                channels_[tile]->sleep(point[tile], nap);
    }
}

void Feeder::drain() const {
    Point end{};
    for (size_t tile = 0; tile < channels_.size(); ++tile) {
        const std::lock_guard lock(channels_[tile]->mutex());
        gpu_.requireAlive();
        end[tile] = channels_[tile]->send();
    }
    await(end, true);
}

void Feeder::park() const noexcept {
    for (Channel *channel : channels_)
        channel->park();
}

void Feeder::prepare(const backend::Launch &launch) const {
    for (Channel *channel : channels_) {
        const std::lock_guard lock(channel->mutex());
        channel->prepare(launch);
    }
}

bool Feeder::Session::makeRoom() {
    const auto &channels = feeder_.channels_;
    if (!locks_[0])
        for (size_t tile = 0; tile < channels.size(); ++tile)
            locks_[tile] = std::unique_lock(channels[tile]->mutex());
    feeder_.gpu_.requireAlive();
    wrote_ = true;
    for (size_t tile = 0; tile < channels.size(); ++tile)
        roomAt_[tile] = channels[tile]->makeRoom();
    return roomAt_ == Point{};
}

void Feeder::Session::launch(const backend::Launch &launch, LaunchResources *resources) {
    const auto &channels = feeder_.channels_;
    const auto tiles = static_cast<uint32_t>(channels.size());
    // Groups that wait for each other must all be on one tile.
    const uint32_t shares = launch.cooperative ? 1 : tiles;
    for (uint32_t tile = 0; tile < shares; ++tile)
        channels[tile]->launch(launch, resources, {tile, shares});
    if (tiles == 1)
        return;
    // No tile gets more than one launch ahead, so a count that has changed is high enough.
    const uint32_t before = feeder_.launches_++;
    const auto arrival = [&](uint32_t tile) { return feeder_.arrivals_->data() + tile * arrivalBytes; };
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        channels[tile]->store(arrival(tile), feeder_.launches_);
        for (uint32_t other = 0; other < tiles; ++other)
            if (other != tile)
                channels[tile]->waitWhile(arrival(other), before);
    }
}

bool Feeder::Session::transfer(const Transfer &transfer, uint64_t &piece) {
    if (feeder_.first().computes()) {
        const backend::Launch kernel = feeder_.gpu_.copyKernels().launchFor(transfer);
        if (!makeRoom())
            return false;
        for (Channel *channel : feeder_.channels_)
            channel->prepare(kernel);
        launch(kernel, nullptr);
        return true;
    }
    for (const uint64_t pieces = feeder_.first().countPieces(transfer); piece < pieces; ++piece) {
        if (!makeRoom())
            return false;
        feeder_.first().blit(transfer, piece);
    }
    return true;
}

const Feeder::Point &Feeder::Session::mark() {
    if (std::exchange(wrote_, false))
        for (size_t tile = 0; tile < feeder_.channels_.size(); ++tile)
            feeder_.written_[tile] = feeder_.channels_[tile]->endStep();
    return feeder_.written_;
}

const Feeder::Point &Feeder::Session::send() {
    for (size_t tile = 0; tile < mostTiles && locks_[tile]; ++tile)
        feeder_.written_[tile] = feeder_.channels_[tile]->send();
    locks_ = {};
    return feeder_.written_;
}

Feeder::Point Feeder::start(const Transfer &transfer) {
    for (uint64_t piece = 0;;) {
        Session session(*this);
        const bool done = session.transfer(transfer, piece);
        if (const Point &end = session.send(); done)
            return end;
        await(session.roomAt(), false);
    }
}

} // namespace nadir::intel
