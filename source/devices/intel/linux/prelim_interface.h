// What Nadir uses of the "PRELIM" interface, version 2.1, which Intel's out-of-tree i915 has beside
// upstream's. No distribution installs a header for it.
#pragma once

#include <i915_drm.h>

#include <array>
#include <cstdint>

namespace nadir::intel::prelim {

/// Sets its parameters, queries and extensions apart from upstream's.
inline constexpr uint32_t mark = 1 << 16;

inline constexpr int hasBindParameter = mark | 6, hasPageFaultsParameter = mark | 7;

using Region = drm_i915_gem_memory_class_instance;

inline constexpr uint64_t regionsQuery = mark | 4, distanceQuery = mark | 5, configurationQuery = mark | 6,
                          computeSubSlicesQuery = mark | 8, cyclesQuery = mark | 9, enginesQuery = mark | 13;
/// The lists of regions and of engines begin with their count, in a header of this size.
inline constexpr size_t listHeaderBytes = 16;

struct RegionInfo {
    Region region;
    std::array<uint32_t, 5> unused;
    uint64_t bytes, freeBytes;
    std::array<uint64_t, 8> reserved;
};

struct EngineInfo {
    i915_engine_class_instance engine;
    std::array<uint32_t, 13> unused;
};

struct Distance {
    i915_engine_class_instance engine;
    Region region;
    /// 0 if both are on one tile.
    int32_t distance;
    std::array<uint32_t, 3> reserved;
};

struct Cycles {
    i915_engine_class_instance engine;
    uint32_t flags;
    uint64_t cycles, hz, cpuNanoseconds;
    int32_t clock;
    uint32_t reserved;
};

struct Placements {
    i915_user_extension base{.name = mark | 1};
    uint32_t handle = 0;
    uint32_t count;
    uint64_t parameter = uint64_t{1} << 48 | mark | 1;
    uint64_t regions;
};

struct Create {
    uint64_t size;
    uint32_t handle, pad;
    uint64_t extensions;
};

inline constexpr uint32_t spaceWithoutScratchPage = 1 << 16, spaceWithPageFaults = 1 << 17,
                          spaceWithBindings = 1 << 18;
inline constexpr uint32_t longRunningContext = 1U << 31;

struct PageAttributes {
    i915_user_extension base{.name = mark | 2};
    uint64_t index;
};

/// The kernel stores `value` at an address of the CPU once the binding is in place.
struct BindFence {
    i915_user_extension base{.name = mark | 3};
    uint64_t address, value;
    uint64_t reserved = 0;
};

struct Bind {
    static constexpr uint64_t immediate = uint64_t{1} << 63, readOnly = uint64_t{1} << 62,
                              resident = uint64_t{1} << 60;
    uint32_t space, handle;
    uint64_t start, offset, length, flags, extensions;
};

struct Wait {
    static constexpr uint16_t atLeast = 1 << 8 | 3, withoutContext = 1 << 15;
    uint64_t extensions = 0;
    uint64_t address;
    uint32_t context;
    uint16_t comparison = atLeast;
    uint16_t flags;
    uint64_t value;
    uint64_t mask = UINT64_MAX;
    int64_t nanoseconds;
};

inline constexpr unsigned long createCall = DRM_IOWR(DRM_COMMAND_BASE + DRM_I915_GEM_CREATE, Create),
                               waitCall = DRM_IOWR(DRM_COMMAND_BASE + 0x5a, Wait),
                               unbindCall = DRM_IOW(DRM_COMMAND_BASE + 0x5c, Bind),
                               bindCall = DRM_IOW(DRM_COMMAND_BASE + 0x5d, Bind);

/// Where the node maps the page for Connection::pciBarrier().
inline constexpr uint64_t barrierOffset = 0x50 << 12;

/// A flag of PERF_OPEN, and the properties that go with it.
inline constexpr uint32_t stallStream = 1 << 16;
enum StallProperty : uint16_t {
    stallBufferBytes = 1001,
    stallRate,
    stallPollTime,
    stallEngineClass,
    stallEngine
};

} // namespace nadir::intel::prelim
