#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace nadir {

/// 128 bits of XXH3: it tells contents apart and detects damage, but is no defence against forgery.
using Digest = std::array<uint8_t, 16>;

Digest digestOf(std::string_view bytes);

} // namespace nadir
