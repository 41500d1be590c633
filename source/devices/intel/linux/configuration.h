// The firmware's table of the GPU's configuration, which both kernel drivers pass on as it is.
#pragma once

#include "devices/intel/linux/reply.h"

#include <map>

namespace nadir::intel {

/// An entry is a key, a count of words, and those words. This gives the first word of each.
inline std::map<uint32_t, uint64_t> readConfiguration(const Reply &table) {
    std::map<uint32_t, uint64_t> values;
    for (size_t at = 0; at + 12 <= table.size(); at += 8 + size_t{4} * table.at<uint32_t>(at + 4))
        values.emplace(table.at<uint32_t>(at), table.at<uint32_t>(at + 8));
    return values;
}

/// 0 if the table does not say.
inline uint32_t readLocalKib(const Reply &table) {
    enum Key : uint8_t { PerDualSubSlice = 65, PerSubSlice = 73 };
    auto values = readConfiguration(table);
    return static_cast<uint32_t>(std::max(values[PerDualSubSlice], values[PerSubSlice]));
}

/// Of a tile's L3; 0 if the table does not say. `enabledBanks` is 0 where the kernel does not.
inline uint64_t readCacheBytes(const Reply &table, uint32_t enabledBanks) {
    enum Key : uint8_t { SubSlices = 2, BankKib = 64, BanksPerGroup = 84, BankGroups = 85 };
    auto values = readConfiguration(table);
    uint64_t banks = values[BanksPerGroup] * values[BankGroups];
    if (banks == 0)
        banks = enabledBanks != 0 ? enabledBanks : values[SubSlices];
    return banks * values[BankKib] * 1024;
}

} // namespace nadir::intel
