// One thread's share of a copy or a fill.
#pragma once

#include <cstdint>
#include <span>

namespace nadir::host {

/// Streaming stores pass the caches by, and so do not read a line before they overwrite it.
enum class Stores : uint8_t { Cached, Streaming };

void copyBytes(std::byte *to, std::span<const std::byte> from, Stores stores);

/// The pattern's size is a power of two, or that of `to`.
void fillBytes(std::span<std::byte> to, std::span<const std::byte> pattern, Stores stores);

} // namespace nadir::host
