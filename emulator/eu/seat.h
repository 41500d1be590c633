// The hardware threads and the shared local memory that a group holds while it runs. Kernels find their
// private memory by the numbers of their threads, so walkers that run together must not have the same.
#pragma once

#include "eu/launch.h"

#include <bitset>
#include <memory>
#include <vector>

namespace nadir::emulator::eu {

struct SubSlice {
    static constexpr std::uint32_t mostEus = 16, numbersPerEu = 16, registersPerEu = 1024;

    std::bitset<std::size_t{mostEus} * numbersPerEu> threads;
    /// Those of each EU that its threads hold.
    std::array<std::uint16_t, mostEus> registers{};
    std::uint32_t localMemoryBytes = 0;
};

class Seat {
public:
    Seat(SubSlice &subSlice, std::uint32_t number, const SubSlice &share, std::vector<std::uint8_t> threads);
    Seat(const Seat &) = delete;
    Seat &operator=(const Seat &) = delete;
    ~Seat();

    std::uint32_t subSlice() const { return number_; }
    /// Of a thread of the group.
    std::uint32_t eu(std::uint32_t index) const { return threads_[index] / SubSlice::numbersPerEu; }
    std::uint32_t slot(std::uint32_t index) const { return threads_[index] % SubSlice::numbersPerEu; }

private:
    SubSlice &subSlice_;
    std::uint32_t number_;
    SubSlice share_;
    std::vector<std::uint8_t> threads_;
};

/// Finds the seats of one walker, and must outlive them. Earlier walkers come first, so that two whose groups
/// wait for each other do not get half the tile each. Each address space has the tile to itself, as if they
/// took turns.
class Seating {
public:
    Seating(const Launch &launch, const Memory &memory);
    Seating(const Seating &) = delete;
    Seating &operator=(const Seating &) = delete;
    ~Seating();

    /// Null if the tile is full.
    std::unique_ptr<Seat> take();
    /// A group has been dispatched, to a new seat or to that of one that ended.
    void countGroup();

private:
    struct Tile;

    std::unique_ptr<Seat> findSeat() const;
    /// Returns whether every group that waits now has a seat.
    bool reserve();

    const Launch &launch_;
    std::shared_ptr<Tile> tile_;
    std::uint64_t waitingGroups_ = 1;
    std::vector<std::unique_ptr<Seat>> reserved_;
};

} // namespace nadir::emulator::eu
