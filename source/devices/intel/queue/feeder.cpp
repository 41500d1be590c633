#include "devices/intel/queue/feeder.h"

#include <cstring>
#include <thread>

namespace nadir::intel {
namespace {

constexpr size_t arrivalBytes = 64;

} // namespace

Feeder::Feeder(Gpu &gpu, std::vector<Channel *> channels)
    : gpu_(gpu), channels_(std::move(channels)), arrivals_(createArrivals()) {}

std::shared_ptr<backend::Block> Feeder::createArrivals() const {
    if (channels_.size() == 1)
        return nullptr;
    auto arrivals = gpu_.ownMemory().allocate(OwnMemory::Use::Exchange, channels_.size() * arrivalBytes);
    std::memset(arrivals->data(), 0, channels_.size() * arrivalBytes);
    return arrivals;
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

void Feeder::Session::share(const backend::Launch &launch, LaunchResources *resources) {
    // Groups that wait for each other must all be on one tile.
    const uint32_t shares = launch.cooperative ? 1 : static_cast<uint32_t>(feeder_.channels_.size());
    for (uint32_t tile = 0; tile < shares; ++tile)
        feeder_.channels_[tile]->launch(launch, resources, {tile, shares});
}

// No tile gets more than one meeting ahead, so a number that has changed is high enough.
void Feeder::Session::meet(const backend::Block &arrivals, uint32_t before, uint32_t now) {
    const auto &channels = feeder_.channels_;
    for (size_t tile = 0; tile < channels.size(); ++tile) {
        channels[tile]->store(arrivals.data() + tile * arrivalBytes, now);
        for (size_t other = 0; other < channels.size(); ++other)
            if (other != tile)
                channels[tile]->waitWhile(arrivals.data() + other * arrivalBytes, before);
    }
}

void Feeder::Session::launch(const backend::Launch &launch, LaunchResources *resources) {
    share(launch, resources);
    if (feeder_.arrivals_) {
        const uint32_t before = feeder_.launches_++;
        meet(*feeder_.arrivals_, before, feeder_.launches_);
    }
}

Feeder::Replay Feeder::Session::record(std::span<const backend::Command> commands) {
    constexpr size_t usualWords = 96;
    constexpr size_t usualStateBytes = 512;
    const auto &channels = feeder_.channels_;
    Replay replay{.arrivals = feeder_.createArrivals()};
    for (Channel *channel : channels)
        replay.tapes.push_back(
            channel->createTape(commands.size() * usualWords, commands.size() * usualStateBytes));
    for (size_t tile = 0; tile < channels.size(); ++tile)
        channels[tile]->beginTape(replay.tapes[tile]);
    const auto hasRoom = [&] {
        return std::ranges::equal(channels, replay.tapes, [](Channel *channel, const Channel::Tape &tape) {
            return channel->hasRoomOn(tape);
        });
    };
    uint32_t meetings = 0;
    const auto meetNext = [&] {
        meet(*replay.arrivals, meetings, meetings + 1);
        ++meetings;
    };
    for (; replay.commands < commands.size() && hasRoom(); ++replay.commands) {
        if (const auto *launch = std::get_if<backend::Launch>(&commands[replay.commands].operation)) {
            share(*launch, nullptr);
            if (replay.arrivals)
                meetNext();
        }
    }
    if (replay.arrivals) {
        // The numbers go back to 0 for the next run. With fewer than three, one ahead would be one behind.
        while (meetings < 2)
            meetNext();
        meet(*replay.arrivals, meetings, 0);
    }
    for (Channel *channel : channels)
        channel->endTape();
    return replay;
}

void Feeder::Session::play(const Replay &replay) {
    for (size_t tile = 0; tile < replay.tapes.size(); ++tile)
        feeder_.channels_[tile]->play(replay.tapes[tile]);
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
