#include "eu/seat.h"

#include "eu/bits.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace nadir::emulator::eu {

Seat::Seat(SubSlice &subSlice, std::uint32_t number, const SubSlice &share, std::vector<std::uint8_t> threads)
    : subSlice_(subSlice), number_(number), share_(share), threads_(std::move(threads)) {
    subSlice_.threads |= share_.threads;
    std::ranges::transform(subSlice_.registers, share_.registers, subSlice_.registers.begin(), std::plus());
    subSlice_.localMemoryBytes += share_.localMemoryBytes;
}

Seat::~Seat() {
    subSlice_.threads &= ~share_.threads;
    std::ranges::transform(subSlice_.registers, share_.registers, subSlice_.registers.begin(), std::minus());
    subSlice_.localMemoryBytes -= share_.localMemoryBytes;
}

struct Seating::Tile {
    std::vector<SubSlice> subSlices;
    /// The oldest first.
    std::vector<Seating *> walkers;
};

Seating::Seating(const Launch &launch, const Memory &memory) : launch_(launch) {
    const Pipeline &pipeline = launch.pipeline;
    if (pipeline.subSlices == 0 || pipeline.eusPerSubSlice > SubSlice::mostEus)
        refuse("a tile of {} sub-slices with {} EUs each is not emulated", pipeline.subSlices,
               pipeline.eusPerSubSlice);
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        const std::uint32_t first = launch.firstGroup[dimension],
                            end = std::max(first, launch.endGroup[dimension]);
        if (__builtin_mul_overflow(waitingGroups_, end - first, &waitingGroups_))
            waitingGroups_ = ~0ULL;
    }
    thread_local std::map<std::pair<const Memory *, std::uint32_t>, std::weak_ptr<Tile>> inUse;
    std::erase_if(inUse, [](const auto &entry) { return entry.second.expired(); });
    std::weak_ptr<Tile> &known = inUse[{&memory, pipeline.tile}];
    tile_ = known.lock();
    if (!tile_) {
        known = tile_ = std::make_shared<Tile>();
        tile_->subSlices.resize(pipeline.subSlices);
    }
    tile_->walkers.push_back(this);
}

Seating::~Seating() {
    std::erase(tile_->walkers, this);
}

std::unique_ptr<Seat> Seating::take() {
    if (!reserved_.empty()) {
        std::unique_ptr<Seat> seat = std::move(reserved_.back());
        reserved_.pop_back();
        return seat;
    }
    const auto earlier = std::ranges::find(tile_->walkers, this);
    if (!std::all_of(tile_->walkers.begin(), earlier, [](Seating *other) { return other->reserve(); }))
        return nullptr;
    return findSeat();
}

void Seating::countGroup() {
    if (--waitingGroups_ < reserved_.size())
        reserved_.pop_back();
}

bool Seating::reserve() {
    while (reserved_.size() < waitingGroups_) {
        std::unique_ptr<Seat> seat = findSeat();
        if (!seat)
            return false;
        reserved_.push_back(std::move(seat));
    }
    return true;
}

/// The highest numbers go first, which shows private memory that is too small.
std::unique_ptr<Seat> Seating::findSeat() const {
    constexpr std::uint32_t localMemoryOfSubSlice = 128 * 1024;
    const std::uint32_t eus = launch_.pipeline.eusPerSubSlice;
    for (std::uint32_t number = tile_->subSlices.size(); number-- > 0;) {
        SubSlice &subSlice = tile_->subSlices[number];
        if (subSlice.localMemoryBytes + launch_.localMemoryBytes > localMemoryOfSubSlice ||
            std::reduce(subSlice.registers.begin(), subSlice.registers.end(), 0U) +
                    launch_.threads * launch_.registerCount >
                eus * SubSlice::registersPerEu)
            continue;
        SubSlice share{.localMemoryBytes = launch_.localMemoryBytes};
        std::vector<std::uint8_t> threads;
        for (std::uint32_t thread = eus * SubSlice::numbersPerEu; thread-- > 0;) {
            const std::uint32_t eu = thread / SubSlice::numbersPerEu;
            if (thread % SubSlice::numbersPerEu >= launch_.threadsPerEu() || subSlice.threads[thread] ||
                subSlice.registers[eu] + share.registers[eu] + launch_.registerCount >
                    SubSlice::registersPerEu)
                continue;
            share.threads.set(thread);
            share.registers[eu] += launch_.registerCount;
            threads.push_back(thread);
            if (threads.size() == launch_.threads)
                return std::make_unique<Seat>(subSlice, number, share, std::move(threads));
        }
    }
    return nullptr;
}

} // namespace nadir::emulator::eu
