// The ioctls that only describe a card.
#pragma once

#include "drivers/client.h"

struct drm_i915_query_item;

namespace nadir::emulator {

void xeDeviceQuery(Client &client, Ioctl &call);
/// Bit 0 is system memory, and the next are the tiles'.
std::uint32_t xeRegionMask(const Card &card);

void i915GetParameter(Client &client, Ioctl &call);
void i915Query(Client &client, Ioctl &call);
/// What both i915 drivers reply.
std::string i915Topology(const Gpu &gpu);

/// For the numbers that only Intel's i915 has.
int prelimParameter(const Card &card, int which);
std::string prelimReply(Client &client, const Caller &caller, const drm_i915_query_item &item,
                        size_t &clearedBytes);

/// `size` bytes in which the lowest `count` bits are set.
inline std::string bitMask(unsigned count, size_t size) {
    std::string mask(size, '\0');
    for (unsigned bit = 0; bit < count; ++bit)
        mask.at(bit / 8) = static_cast<char>(mask.at(bit / 8) | 1 << bit % 8);
    return mask;
}

/// Serializes a structure that ends in a flexible array, without that array.
template <class T, class Fill>
std::string record(Fill fill) {
    T value{};
    fill(value);
    return {reinterpret_cast<const char *>(&value), sizeof value};
}

} // namespace nadir::emulator
