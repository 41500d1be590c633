// The few structures of Windows' graphics kernel interface (d3dkmthk.h) that Nadir uses. MinGW lacks that
// header.
#pragma once

#include "os_interface/windows/system.h"

#include <array>

namespace nadir::os::d3dkmt {

using Status = int32_t;
using Object = uint32_t;

struct AdapterInfo {
    Object adapter;
    LUID luid;
    uint32_t sources;
    uint32_t prefersPreciseRegions;
};

struct EnumAdapters2 {
    uint32_t count;
    AdapterInfo *adapters;
};

struct OpenAdapterFromLuid {
    LUID luid;
    Object adapter;
};

struct QueryAdapterInfo {
    Object adapter;
    uint32_t type;
    void *data;
    uint32_t dataBytes;
};

// What it can ask for. The first member of some says what they are asked about.

struct SegmentSizes {
    static constexpr uint32_t type = 3;
    uint64_t dedicatedVideoBytes, dedicatedSystemBytes, sharedSystemBytes;
};

struct Address {
    static constexpr uint32_t type = 6;
    uint32_t bus, device, function;
};

struct AdapterType {
    static constexpr uint32_t type = 15;
    static constexpr uint32_t renders = 1 << 0;
    static constexpr uint32_t isSoftware = 1 << 2;
    static constexpr uint32_t isIndirectDisplay = 1 << 6;
    uint32_t flags;
};

struct [[gnu::packed]] NodeMetadata {
    static constexpr uint32_t type = 25;
    // NOLINTNEXTLINE(performance-enum-size): the size is Windows'.
    enum class Engine : uint32_t { Other, ThreeD, Decode, Encode, Processing, SceneAssembly, Copy };
    uint32_t node;
    Engine engine;
    wchar_t name[32];
    uint32_t flags;
    uint8_t hasGpuMmu, hasIoMmu;
};

struct DeviceIds {
    static constexpr uint32_t type = 31;
    uint32_t physicalAdapter;
    uint32_t vendor, device, subVendor, subSystem, revision, busType;
};

struct NodePerformance {
    static constexpr uint32_t type = 61;
    uint32_t node, physicalAdapter;
    uint64_t hertz, maxHertz;
    std::array<uint64_t, 4> others;
};

struct CreateDevice {
    alignas(8) Object adapter;
    alignas(8) uint32_t flags;
    Object device;
    std::array<uint64_t, 6> legacyBuffers;
};

struct Escape {
    Object adapter, device;
    /// 0 is for the driver's private data.
    uint32_t type;
    uint32_t flags;
    void *data;
    uint32_t dataBytes;
    Object context;
};

struct QueryStatistics {
    // NOLINTNEXTLINE(performance-enum-size): the size is Windows'.
    enum class Type : uint32_t {
        Adapter = 0,
        ProcessAdapter = 2,
        Segment = 3,
        ProcessSegment = 4,
        ProcessNode = 6
    };
    Type type;
    LUID luid;
    HANDLE process;
    union Result {
        std::array<std::byte, 776> bytes;
        struct {
            uint32_t segments, nodes;
        } adapter;
        struct {
            uint64_t limitBytes, committedBytes, residentBytes;
            std::array<uint64_t, 2> allocations;
            uint32_t isAperture;
        } segment;
        uint64_t processCommittedBytes;
        uint64_t processRunningTime;
    } result;
    /// Of the segment or node.
    uint32_t number;
};

static_assert(sizeof(AdapterInfo) == 20 && sizeof(NodeMetadata) == 78 && sizeof(NodePerformance) == 56 &&
              sizeof(CreateDevice) == 64 && sizeof(Escape) == 32 && sizeof(QueryStatistics) == 808);

inline constexpr auto invalidParameter = static_cast<Status>(0xC000000D);
inline constexpr auto deviceRemoved = static_cast<Status>(0xC00002B6);

/// Whether this Windows lists its adapters. Wine does not.
bool isPresent();

/// Calls one of gdi32's functions, such as "D3DKMTEscape".
Status call(const char *function, void *argument);

/// Throws the Error for a failure: "cannot `action`: ...".
void check(Status status, std::string_view action);

} // namespace nadir::os::d3dkmt
