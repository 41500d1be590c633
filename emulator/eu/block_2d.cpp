// The layout is that of the vISA manual. The rules are those of cl_intel_subgroup_2d_block_io, and of the
// shapes that Intel's compiler and ESIMD's headers accept.
#include "eu/block_2d.h"

#include <algorithm>

namespace nadir::emulator::eu {
namespace {

constexpr unsigned widestRow = 64;

std::int64_t wordOf(std::span<const std::byte> payload, std::size_t index) {
    return peek<std::int32_t>(&payload[4 * index]);
}

} // namespace

Block2d::Block2d(std::uint32_t descriptor, std::uint32_t extended, std::span<const std::byte> payload,
                 bool stores)
    : base_(peek<std::uint64_t>(payload.data())),
      surfaceWidth_(wordOf(payload, 2) + 1),
      surfaceHeight_(wordOf(payload, 3) + 1),
      pitch_(wordOf(payload, 4) + 1),
      x_(wordOf(payload, 5) + signExtend(field(extended, 21, 12), 10)),
      y_(wordOf(payload, 6) + signExtend(field(extended, 31, 22), 10)),
      width_(field(wordOf(payload, 7), 7, 0) + 1),
      height_(field(wordOf(payload, 7), 15, 8) + 1),
      count_(field(wordOf(payload, 7), 19, 16) + 1),
      elementSize_(1U << field(descriptor, 11, 9)),
      transposes_(bit(descriptor, 15)),
      transforms_(bit(descriptor, 7)) {
    checkShape(stores);
    checkSurface();
}

void Block2d::checkShape(bool stores) const {
    const auto require = [&](bool holds, const char *rule) {
        if (!holds)
            refuse("{} 2D blocks of {} rows and {} columns of {} bytes: {}", count_, height_, width_,
                   elementSize_, rule);
    };
    require(elementSize_ <= 8, "elements have 1 to 8 bytes");
    require(width_ * elementSize_ % 4 == 0, "a row must be whole dwords");
    require(count_ * width_ * elementSize_ <= widestRow, "together they may be 64 bytes wide");
    require(height_ <= 32, "a block has at most 32 rows");
    require(std::has_single_bit(count_) && count_ <= std::min(4U, 8 / elementSize_),
            "a message has 1 or 2 blocks of dwords, 1 of qwords, and else 1, 2 or 4");
    require(!stores || (count_ == 1 && height_ <= 8 && !transposes_ && !transforms_),
            "a store takes one plain block of at most 8 rows");
    require(!transforms_ || (elementSize_ <= 2 && height_ * elementSize_ % 4 == 0),
            "the VNNI transform packs rows of bytes or words into whole dwords");
    require(!transposes_ ||
                (count_ == 1 && (elementSize_ == 4 || (elementSize_ == 8 && height_ == 8 && width_ <= 4))),
            "a transposing load takes one block of dwords, or of 8 rows of up to 4 qwords");
    require(registerBytes() <= 2048, "a message fills at most 32 registers");
}

void Block2d::checkSurface() const {
    constexpr std::int64_t largest = 1 << 24;
    const auto require = [&](bool holds, const char *rule) {
        if (!holds)
            refuse("a 2D surface at {:#x}, of {} rows of {} bytes with a pitch of {}: {}", base_,
                   surfaceHeight_, surfaceWidth_, pitch_, rule);
    };
    require(base_ % 64 == 0, "its address must be aligned to 64 bytes");
    // The extension asks for 64 bytes or more, but the compiler's own code for joint_matrix goes below that.
    require(surfaceWidth_ >= 1 && surfaceWidth_ <= largest, "its width must be 1 to 2^24 bytes");
    require(surfaceWidth_ % std::max(4U, elementSize_) == 0, "its width must be whole dwords and elements");
    require(surfaceHeight_ >= 1 && surfaceHeight_ <= largest, "it must have 1 to 2^24 rows");
    require(pitch_ >= surfaceWidth_ && pitch_ % 16 == 0,
            "its pitch must be a multiple of 16, and at least its width");
    if (x_ * elementSize_ % 4 != 0)
        refuse("a 2D block starts at column {}, which is not aligned to a dword", x_);
}

Block2d::Run Block2d::inside(unsigned block, unsigned row) const {
    const std::int64_t left = x_ + std::int64_t{block} * width_, y = y_ + row;
    const std::int64_t first = std::max<std::int64_t>(left, 0),
                       end = std::min(left + width_, surfaceWidth_ / elementSize_);
    if (y < 0 || y >= surfaceHeight_ || first >= end)
        return {};
    return {base_ + y * pitch_ + first * elementSize_, static_cast<unsigned>(first - left),
            static_cast<unsigned>(end - first)};
}

unsigned Block2d::bytesPerBlock() const {
    const unsigned elements = transposes_ ? width_ * std::bit_ceil(height_) : height_ * std::bit_ceil(width_);
    return (elements * elementSize_ + 63) / 64 * 64;
}

unsigned Block2d::placeOf(unsigned row, unsigned column) const {
    if (transposes_)
        return (column * std::bit_ceil(height_) + row) * elementSize_;
    const unsigned packed = transforms_ ? 4 / elementSize_ : 1;
    return ((row / packed * std::bit_ceil(width_) + column) * packed + row % packed) * elementSize_;
}

void Block2d::load(DataPort &port, std::span<std::byte> registers) const {
    std::ranges::fill(registers, std::byte{});
    for (unsigned block = 0; block < count_; ++block)
        for (unsigned row = 0; row < height_; ++row) {
            const Run run = inside(block, row);
            if (run.columns == 0)
                continue;
            std::array<std::byte, widestRow> bytes{};
            port.read(port.plainAddress(run.address), bytes.data(), std::size_t{run.columns} * elementSize_);
            for (unsigned column = 0; column < run.columns; ++column)
                std::memcpy(&registers[block * bytesPerBlock() + placeOf(row, run.firstColumn + column)],
                            &bytes[std::size_t{column} * elementSize_], elementSize_);
        }
}

void Block2d::store(DataPort &port, std::span<const std::byte> registers) const {
    for (unsigned row = 0; row < height_; ++row)
        if (const Run run = inside(0, row); run.columns != 0)
            port.write(port.plainAddress(run.address), &registers[placeOf(row, run.firstColumn)],
                       std::size_t{run.columns} * elementSize_);
}

} // namespace nadir::emulator::eu
