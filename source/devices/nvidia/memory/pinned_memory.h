// Host memory that every GPU reaches at the address at which the CPU does.
#pragma once

#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// Pins whole pages, and maps them into every GPU at the same address.
void registerPages(Gpu &gpu, std::byte *start, size_t size, os::Access access);

std::shared_ptr<backend::Physical> hostPhysical(std::shared_ptr<os::SharedMemory> shared);

std::shared_ptr<backend::Block> pinPrivate(Gpu &gpu, size_t size, size_t alignment);
/// `backing` is of a hostPhysical().
std::shared_ptr<backend::Block> pinShared(Gpu &gpu, backend::Block::Backing backing, size_t size,
                                          size_t alignment);

/// Throws OUT_OF_HOST_MEMORY unless so much can be pinned. Linux would kill a process to find room.
void requireHostRoom(size_t size);

} // namespace nadir::nvidia
