// What Intel's out-of-tree i915 adds to the upstream interface, in version 2.1 of its "PRELIM" interface.
#pragma once

#include <i915_drm.h>

#include <array>
#include <cstdint>

namespace nadir::emulator::prelim {

/// Sets its parameters, queries and extensions apart from upstream's.
inline constexpr std::uint32_t mark = 1 << 16;

/// Less DRM_COMMAND_BASE.
enum Call : std::uint8_t {
    resetStatistics = 0x52,
    prefetch = 0x59,
    waitUserFence = 0x5a,
    advise = 0x5b,
    unbind = 0x5c,
    bind = 0x5d,
};

using Region = drm_i915_gem_memory_class_instance;

/// GEM_CREATE's argument, with one more field.
struct Create {
    __u64 size;
    std::uint32_t handle, pad;
    std::uint64_t extensions;
};

struct ObjectParameter {
    i915_user_extension base;
    std::uint32_t handle, count;
    std::uint64_t name, data;
};

enum VmFlag : std::uint32_t { noScratchPage = 1 << 16, pageFaults = 1 << 17, usesBind = 1 << 18 };
inline constexpr std::uint32_t longRunningContext = 1U << 31;
/// A parameter of a context.
inline constexpr std::uint32_t runAlone = mark | 0xf;

struct Bind {
    std::uint32_t vm, handle;
    std::uint64_t start, offset, length, flags, extensions;
};
inline constexpr std::uint64_t bindImmediately = 1ULL << 63, bindReadOnly = 1ULL << 62,
                               bindDescriptor = 1ULL << 59;

/// An extension of both a binding, at an address of the CPU, and a batch, at one of the GPU.
struct UserFence {
    i915_user_extension base;
    std::uint64_t address, value;
};

struct Wait {
    std::uint64_t extensions, address;
    std::uint32_t context;
    std::uint16_t comparison, flags;
    std::uint64_t value, mask;
    std::int64_t timeoutNs;
};

struct Advice {
    std::uint32_t vm, handle;
    std::uint64_t start, length;
    std::uint32_t attribute;
};

struct Prefetch {
    std::uint32_t region, vm;
    std::uint64_t start, length;
};

struct Distance {
    i915_engine_class_instance engine;
    Region region;
    std::int32_t distance;
    std::array<std::uint32_t, 3> reserved;
};

struct Cycles {
    i915_engine_class_instance engine;
    std::uint32_t flags;
    std::uint64_t cycles, hz, cpuNs;
    std::int32_t clock;
    std::uint32_t reserved;
};

struct RegionInfo {
    Region region;
    std::array<std::uint32_t, 5> unused;
    std::uint64_t bytes, freeBytes;
    std::array<std::uint64_t, 8> reserved;
};

struct EngineInfo {
    i915_engine_class_instance engine;
    std::uint32_t oaUnit;
    std::uint64_t flags, capabilities, knownCapabilities;
    std::uint16_t logicalInstance;
    std::array<std::uint16_t, 11> reserved;
};

} // namespace nadir::emulator::prelim
