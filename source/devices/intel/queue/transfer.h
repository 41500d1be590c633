#pragma once

#include "backend/command.h"
#include "base/numbers.h"

#include <optional>

namespace nadir::intel {

/// A copy or a fill, as a box of bytes. No side of it is 0.
struct Transfer {
    using Pitch = backend::CopyRegion::Pitch;

    std::byte *to = nullptr;
    Pitch toPitch{};
    /// Null for a fill.
    const std::byte *from = nullptr;
    Pitch fromPitch{};
    uint64_t width = 0;
    uint32_t height = 1;
    uint32_t depth = 1;
    /// Of a fill, which has one row. Its size is a power of two.
    std::span<const std::byte> pattern;

    /// Empty for other commands, and where there are no bytes.
    static std::optional<Transfer> of(const backend::Operation &operation) {
        if (const auto *copy = std::get_if<backend::Copy>(&operation); copy != nullptr && copy->size != 0)
            return Transfer{.to = copy->to, .from = copy->from, .width = copy->size};
        if (const auto *fill = std::get_if<backend::Fill>(&operation); fill != nullptr && fill->size != 0)
            return Transfer{.to = fill->to, .width = fill->size, .pattern = fill->pattern};
        if (const auto *box = std::get_if<backend::CopyRegion>(&operation))
            return Transfer{box->to,      box->toPitch, box->from,   box->fromPitch,
                            box->size[0], box->size[1], box->size[2]};
        return std::nullopt;
    }

    /// From the first byte of a side to its last.
    size_t spanOf(Pitch pitch) const { return (depth - 1) * pitch.slice + (height - 1) * pitch.row + width; }

    struct Corner {
        uint64_t x, y, z;
    };
    /// The part that starts at `corner`, and is no larger than `most` in any direction.
    Transfer part(Corner corner, Corner most) const {
        const auto offset = [&](Pitch pitch) {
            return corner.z * pitch.slice + corner.y * pitch.row + corner.x;
        };
        return {to + offset(toPitch),
                toPitch,
                from != nullptr ? from + offset(fromPitch) : nullptr,
                fromPitch,
                std::min(most.x, width - corner.x),
                static_cast<uint32_t>(std::min(most.y, height - corner.y)),
                static_cast<uint32_t>(std::min(most.z, depth - corner.z)),
                pattern};
    }

    /// How many parts of at most that size there are.
    uint64_t countParts(Corner most) const {
        return partsFor(width, most.x) * partsFor(height, most.y) * partsFor(depth, most.z);
    }

    Transfer partNumber(uint64_t number, Corner most) const {
        const uint64_t across = partsFor(width, most.x);
        const uint64_t down = partsFor(height, most.y);
        return part(
            {number % across * most.x, number / across % down * most.y, number / across / down * most.z},
            most);
    }
};

} // namespace nadir::intel
