#pragma once

#include "devices/nvidia/memory/imported_pages.h"
#include "devices/nvidia/memory/mappings.h"

namespace nadir::nvidia {

/// A virtual range is left to the GPU even where it maps host memory.
enum class Residence : uint8_t { Plain, Pinned, Device, Virtual };

/// The caller has a Gpu::Use.
inline Residence residenceOf(const void *address) {
    if (Mappings::get().restAt(address) != 0)
        return Residence::Virtual;
    constexpr int memoryType = 2;
    constexpr unsigned onHost = 1;
    unsigned type = 0;
    if (cuda().pointerGetAttribute.attempt(&type, memoryType, address) != 0)
        return Residence::Plain;
    return type == onHost ? Residence::Pinned : Residence::Device;
}

/// Of a range that may run from imported pages into plain ones.
inline Residence residenceOf(const void *start, size_t size) {
    return ImportedPages::get().isPartlyPlain(start, size) ? Residence::Plain : residenceOf(start);
}

inline bool isForCpu(const void *address) {
    return residenceOf(address) <= Residence::Pinned;
}

} // namespace nadir::nvidia
