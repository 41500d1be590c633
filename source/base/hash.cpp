#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>

namespace nadir {

Digest digestOf(std::string_view bytes) {
    return std::bit_cast<Digest>(XXH3_128bits(bytes.data(), bytes.size()));
}

} // namespace nadir
