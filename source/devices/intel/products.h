// What a PCI id says of a GPU.
#pragma once

#include "devices/intel/generation.h"

#include <level_zero/zes_api.h>

#include <optional>
#include <string>

namespace nadir::intel {

/// As ze_device_ip_version_ext_t has it.
constexpr uint32_t ipVersion(uint32_t architecture, uint32_t release, uint32_t revision = 0) {
    return architecture << 22 | release << 14 | revision;
}

struct Product {
    /// Null for an id that this table does not have, or an IP version that it does not expect of the id.
    const Generation *generation = nullptr;
    /// Of the stepping that was sold. From Meteor Lake on, the hardware can say its own.
    uint32_t ipVersion = 0;
    /// Of its own memory; empty if it is integrated.
    std::optional<zes_mem_type_t> memory;

    bool computes() const { return generation != nullptr; }
    /// Takes what the hardware says of itself. The stepping is not looked at.
    void setIpVersion(uint32_t reported);
};

/// What connects a tile to its own memory. Zeros where that is not known.
struct MemoryBus {
    uint32_t bits = 0;
    /// Millions of transfers a second.
    uint32_t rate = 0;

    uint64_t bytesPerSecond() const { return uint64_t{bits} / 8 * rate * 1'000'000; }
};

/// As the card is sold. No kernel driver tells it of GDDR.
MemoryBus findMemoryBus(uint32_t deviceId, uint64_t memoryBytes);
/// The Xe cores of a card as it is sold, for where the kernel driver does not tell. 0 if that is not known.
uint32_t findCoreCount(uint32_t deviceId);

Product findProduct(uint32_t deviceId);
std::string productName(uint32_t deviceId);

} // namespace nadir::intel
