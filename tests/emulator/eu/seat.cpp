#include "eu/seat.h"

#include "eu/bits.h"

#include <map>

namespace nadir::emulator::eu {

std::shared_ptr<Seat::Tile> Seat::tileOf(const Pipeline &pipeline, const Memory &memory) {
    if (pipeline.subSlices == 0 || pipeline.eusPerSubSlice > 16)
        refuse("a tile of {} sub-slices with {} EUs each is not emulated", pipeline.subSlices,
               pipeline.eusPerSubSlice);
    thread_local std::map<std::pair<const Memory *, std::uint32_t>, std::weak_ptr<Tile>> inUse;
    std::erase_if(inUse, [](const auto &entry) { return entry.second.expired(); });
    std::weak_ptr<Tile> &known = inUse[{&memory, pipeline.tile}];
    std::shared_ptr<Tile> tile = known.lock();
    if (!tile)
        known = tile = std::make_shared<Tile>(pipeline.subSlices);
    return tile;
}

std::unique_ptr<Seat> Seat::take(Tile &tile, const Launch &launch) {
    constexpr std::uint32_t localMemoryOfSubSlice = 128 * 1024;
    const std::uint32_t second = 8 - launch.threadsPerEu();
    for (std::uint32_t number = tile.size(); number-- > 0;) {
        const SubSlice &subSlice = tile[number];
        if (subSlice.localMemoryBytes + launch.localMemoryBytes > localMemoryOfSubSlice)
            continue;
        SubSlice share{.localMemoryBytes = launch.localMemoryBytes};
        std::vector<std::uint8_t> threads;
        for (std::uint32_t thread = 8 * launch.pipeline.eusPerSubSlice; thread-- > 0;) {
            if (thread % 8 >= launch.threadsPerEu() || subSlice.threads[thread] ||
                subSlice.threads[thread + second])
                continue;
            share.threads.set(thread).set(thread + second);
            threads.push_back(thread);
            if (threads.size() == launch.threads)
                return std::make_unique<Seat>(tile, number, share, std::move(threads));
        }
    }
    return nullptr;
}

Seat::Seat(Tile &tile, std::uint32_t subSlice, const SubSlice &share, std::vector<std::uint8_t> threads)
    : subSlice_(tile[subSlice]), number_(subSlice), share_(share), threads_(std::move(threads)) {
    subSlice_.threads |= share_.threads;
    subSlice_.localMemoryBytes += share_.localMemoryBytes;
}

Seat::~Seat() {
    subSlice_.threads &= ~share_.threads;
    subSlice_.localMemoryBytes -= share_.localMemoryBytes;
}

} // namespace nadir::emulator::eu
