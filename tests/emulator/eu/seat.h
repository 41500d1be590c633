// The hardware threads and the shared local memory that a group holds while it runs. Kernels find their
// private memory by the numbers of their threads, so walkers that run together must not have the same.
#pragma once

#include "eu/launch.h"

#include <bitset>
#include <memory>
#include <vector>

namespace nadir::emulator::eu {

class Seat {
public:
    struct SubSlice {
        /// Eight for each EU. A thread with the large register file takes two, four apart.
        std::bitset<128> threads;
        std::uint32_t localMemoryBytes = 0;
    };
    using Tile = std::vector<SubSlice>;

    /// Each address space has the tile to itself, as if they took turns.
    static std::shared_ptr<Tile> tileOf(const Pipeline &pipeline, const Memory &memory);
    /// Null if the tile is full. The highest numbers go first, which shows private memory that is too small.
    static std::unique_ptr<Seat> take(Tile &tile, const Launch &launch);

    Seat(Tile &tile, std::uint32_t subSlice, const SubSlice &share, std::vector<std::uint8_t> threads);
    Seat(const Seat &) = delete;
    Seat &operator=(const Seat &) = delete;
    ~Seat();

    std::uint32_t subSlice() const { return number_; }
    /// Of a thread of the group.
    std::uint32_t eu(std::uint32_t index) const { return threads_[index] / 8; }
    std::uint32_t slot(std::uint32_t index) const { return threads_[index] % 8; }

private:
    SubSlice &subSlice_;
    std::uint32_t number_;
    SubSlice share_;
    std::vector<std::uint8_t> threads_;
};

} // namespace nadir::emulator::eu
