#include "drivers/observation.h"
#include "drivers/queries.h"

#include <xe_drm.h>

namespace nadir::emulator {
namespace {

/// Most replies begin with a count and 32 bits of padding.
std::string countOf(size_t count) {
    return bytesOf(std::uint64_t{count});
}

std::string engines(const Card &card) {
    std::string reply = countOf(card.engines().size());
    for (const Engine &engine : card.engines())
        reply += bytesOf(drm_xe_engine{{engine.type, static_cast<std::uint16_t>(engine.instance),
                                        static_cast<std::uint16_t>(engine.gt)}});
    return reply;
}

std::string memoryRegions(const Card &card) {
    const std::uint16_t count = 1 + (card.gpu().discrete() ? card.gpu().tiles : 0);
    std::string reply = countOf(count);
    for (std::uint16_t index = 0; index < count; ++index) {
        drm_xe_mem_region region{.mem_class = DRM_XE_MEM_REGION_CLASS_SYSMEM,
                                 .instance = index,
                                 .min_page_size = 4096,
                                 .total_size = card.totalBytes(index),
                                 .used = card.usedBytes(index)};
        if (index != 0) {
            region.mem_class = DRM_XE_MEM_REGION_CLASS_VRAM;
            region.min_page_size = card.gpu().vramPageSize();
            region.cpu_visible_size = region.total_size;
            region.cpu_visible_used = region.used;
        }
        reply += bytesOf(region);
    }
    return reply;
}

std::string configuration(Card &card, const Caller &caller) {
    constexpr unsigned normalPriority = 1;
    constexpr unsigned highPriority = 2;
    const Gpu &gpu = card.gpu();
    std::array<std::uint64_t, DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY + 1> values{};
    values[DRM_XE_QUERY_CONFIG_REV_AND_DEVICE_ID] = card.description().deviceId | card.description().revision
                                                                                      << 16;
    values[DRM_XE_QUERY_CONFIG_FLAGS] =
        DRM_XE_QUERY_CONFIG_FLAG_HAS_LOW_LATENCY | (gpu.discrete() ? DRM_XE_QUERY_CONFIG_FLAG_HAS_VRAM : 0) |
        (gpu.version >= 2000 ? DRM_XE_QUERY_CONFIG_FLAG_HAS_NO_COMPRESSION_HINT : 0);
    values[DRM_XE_QUERY_CONFIG_MIN_ALIGNMENT] = gpu.vramPageSize();
    values[DRM_XE_QUERY_CONFIG_VA_BITS] = gpu.addressBits();
    values[DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY] = caller.privileged() ? highPriority : normalPriority;
    return countOf(values.size()) + bytesOf(values);
}

std::string gtList(Card &card) {
    const Gpu &gpu = card.gpu();
    std::string reply = countOf(card.gts().size());
    for (size_t id = 0; id < card.gts().size(); ++id) {
        const Gt &gt = card.gts()[id];
        drm_xe_gt entry{};
        entry.type = gt.media ? DRM_XE_QUERY_GT_TYPE_MEDIA : DRM_XE_QUERY_GT_TYPE_MAIN;
        entry.tile_id = gt.tile;
        entry.gt_id = id;
        entry.reference_clock = timestampHz;
        entry.near_mem_regions = gpu.discrete() ? 2 << gt.tile : 1;
        entry.far_mem_regions = xeRegionMask(card) ^ entry.near_mem_regions;
        // The version comes from a register that Meteor Lake was the first to have.
        if (gpu.version >= 1270) {
            const unsigned version = gt.media ? gpu.mediaVersion : gpu.version;
            entry.ip_ver_major = version / 100;
            entry.ip_ver_minor = version % 100;
            entry.ip_ver_rev = gpu.discrete() ? 0 : 4;
        }
        reply += bytesOf(entry);
    }
    return reply;
}

std::string topology(const Card &card) {
    const Gpu &gpu = card.gpu();
    std::string reply;
    for (size_t id = 0; id < card.gts().size(); ++id) {
        const bool media = card.gts()[id].media;
        const auto add = [&](std::uint16_t type, unsigned bits, std::uint32_t size) {
            reply += record<drm_xe_query_topology_mask>([&](auto &mask) {
                mask.gt_id = id;
                mask.type = type;
                mask.num_bytes = size;
            });
            reply += bitMask(media ? 0 : bits, size);
        };
        add(DRM_XE_TOPO_DSS_GEOMETRY, gpu.engines[render] ? gpu.subslices : 0, 16);
        add(DRM_XE_TOPO_DSS_COMPUTE, gpu.engines[compute] ? gpu.subslices : 0, 16);
        if (!media || gpu.version < 3000)
            add(DRM_XE_TOPO_L3_BANK, gpu.l3Banks, 8);
        add(gpu.hasSimd16Eus() ? DRM_XE_TOPO_SIMD16_EU_PER_DSS : DRM_XE_TOPO_EU_PER_DSS, gpu.eusPerSubslice,
            8);
    }
    return reply;
}

void engineCycles(Card &card, drm_xe_query_engine_cycles &query) {
    const clockid_t clock = query.clockid;
    require(clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_REALTIME ||
            clock == CLOCK_BOOTTIME || clock == CLOCK_TAI);
    require(query.eci.engine_class <= compute && card.has({static_cast<EngineClass>(query.eci.engine_class),
                                                           query.eci.engine_instance, query.eci.gt_id}));
    query.width = card.timestampBits();
    // The kernel reads both clocks with interrupts off. Here a read that was preempted is repeated.
    constexpr std::uint64_t promptNs = 2000;
    for (int attempt = 0; attempt == 0 || (attempt < 8 && query.cpu_delta > promptNs); ++attempt) {
        query.cpu_timestamp = nowNs(clock);
        query.engine_cycles = card.timestamp();
        query.cpu_delta = nowNs(clock) - query.cpu_timestamp;
    }
}

void firmwareVersion(Card &card, drm_xe_query_uc_fw_version &query) {
    require(zero(query.pad, query.pad2, query.reserved) && query.uc_type <= XE_QUERY_UC_TYPE_HUC);
    const bool huc = query.uc_type == XE_QUERY_UC_TYPE_HUC;
    require(!huc || card.gpu().engines[video], ENODEV);
    query.branch_ver = 0;
    query.major_ver = huc ? 8 : 1;
    query.minor_ver = huc ? 2 : 24;
    query.patch_ver = huc ? 10 : 4;
}

/// A size of 0 asks for the size, and any other must be exact.
bool sized(drm_xe_device_query &query, size_t size) {
    const std::uint32_t given = std::exchange(query.size, size);
    require(given == 0 || given == size);
    return given != 0;
}

} // namespace

std::uint32_t xeRegionMask(const Card &card) {
    return card.gpu().discrete() ? (2U << card.gpu().tiles) - 1 : 1;
}

void xeDeviceQuery(Client &client, Ioctl &call) {
    Card &card = client.card;
    auto &query = call.argument<drm_xe_device_query>();
    require(zero(query.extensions, query.reserved));
    const auto reply = [&](const std::string &bytes) {
        if (sized(query, bytes.size()))
            call.caller.copyOut(query.data, bytes);
    };
    const auto complete = [&]<class T>(void (*fill)(Card &, T &)) {
        if (!sized(query, sizeof(T)))
            return;
        T value = call.caller.read<T>(query.data);
        fill(card, value);
        call.caller.write(query.data, value);
    };
    switch (query.query) {
    case DRM_XE_DEVICE_QUERY_ENGINES:
        return reply(engines(card));
    case DRM_XE_DEVICE_QUERY_MEM_REGIONS:
        client.machine.reapClients(card);
        return reply(memoryRegions(card));
    case DRM_XE_DEVICE_QUERY_CONFIG:
        return reply(configuration(card, call.caller));
    case DRM_XE_DEVICE_QUERY_GT_LIST:
        return reply(gtList(card));
    case DRM_XE_DEVICE_QUERY_HWCONFIG:
        return reply(card.gpu().hardwareConfiguration());
    case DRM_XE_DEVICE_QUERY_GT_TOPOLOGY:
        return reply(topology(card));
    case DRM_XE_DEVICE_QUERY_ENGINE_CYCLES:
        require(!card.binding()->isVirtualFunction, EOPNOTSUPP);
        return complete(engineCycles);
    case DRM_XE_DEVICE_QUERY_UC_FW_VERSION:
        return complete(firmwareVersion);
    case DRM_XE_DEVICE_QUERY_OA_UNITS:
        return reply(xeOaUnits(card));
    case DRM_XE_DEVICE_QUERY_PXP_STATUS:
        require(!sized(query, sizeof(drm_xe_query_pxp_status)), ENODEV);
        return;
    case DRM_XE_DEVICE_QUERY_EU_STALL:
        return reply(xeStallUnit(card));
    default:
        throw Errno{EINVAL};
    }
}

} // namespace nadir::emulator
