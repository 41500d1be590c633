// The firmware's table of the GPU's configuration, which both kernel drivers pass on as it is.
#pragma once

#include "devices/intel/linux/reply.h"

#include <map>

namespace nadir::intel {

/// Of a tile's L3; 0 if the table does not say. `enabledBanks` is 0 where the kernel does not.
inline uint64_t readCacheBytes(const Reply &table, uint32_t enabledBanks) {
    enum Key : uint8_t { SubSlices = 2, BankKib = 64, BanksPerGroup = 84, BankGroups = 85 };
    // An entry is a key, a count of words, and those words.
    std::map<uint32_t, uint64_t> values;
    for (size_t at = 0; at + 12 <= table.size(); at += 8 + size_t{4} * table.at<uint32_t>(at + 4))
        values.emplace(table.at<uint32_t>(at), table.at<uint32_t>(at + 8));
    uint64_t banks = values[BanksPerGroup] * values[BankGroups];
    if (banks == 0)
        banks = enabledBanks != 0 ? enabledBanks : values[SubSlices];
    return banks * values[BankKib] * 1024;
}

} // namespace nadir::intel
