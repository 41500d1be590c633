#pragma once

#include "machine.h"

#include <cstring>
#include <stdexcept>

namespace kmd {

inline constexpr uint32_t invalidParameter = 0xC000000D;

/// A breach of the protocol. The call that has it fails, and the machine keeps the complaint.
inline void require(bool holds, const char *rule) {
    if (!holds)
        throw std::invalid_argument(rule);
}

/// The member of a caller's structure at `offset`. No structure is declared here, so that each offset stands
/// as a number.
template <class T = uint32_t>
T &at(void *structure, size_t offset) {
    return *reinterpret_cast<T *>(static_cast<std::byte *>(structure) + offset);
}

/// Runs a driver-private escape, and returns its NTSTATUS.
uint32_t runEscape(Machine &machine, Gpu &gpu, void *data, uint32_t bytes);

} // namespace kmd
