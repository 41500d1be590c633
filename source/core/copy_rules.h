// The checks that all copies share, of memory and of images.
#pragma once

#include "core/command_list.h"

namespace nadir::core {

inline constexpr auto forReading = ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY;
inline constexpr auto forWriting = ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE;

/// The bytes must lie within their allocation. Virtual pages must allow `access` now, unless the command is
/// to run later: they may yet be mapped.
void checkSide(const CommandList &list, uint32_t waitCount, Context &context, const void *start, size_t size,
               const char *name, ze_memory_access_attribute_t access);

/// The same for a box of bytes that starts at `first`.
void checkBox(const CommandList &list, uint32_t waitCount, const void *first, backend::Pitch pitch,
              const backend::Extent &size, const char *name, ze_memory_access_attribute_t access);

/// Whether the sides have a byte in common. It knows that only of sides with equal pitches. A box that is
/// copied onto itself stays as it is, and does not count.
bool overlapsItself(const backend::CopyRegion &copy);

} // namespace nadir::core
