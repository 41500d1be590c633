#include "devices/intel/linux/configuration.h"
#include "devices/intel/linux/connections.h"
#include "devices/intel/linux/kernel_driver.h"
#include "devices/intel/linux/xe_queries.h"
#include "devices/intel/metrics/linux/observers.h"

#include <algorithm>
#include <array>
#include <ctime>

namespace nadir::intel {
namespace {

constexpr std::array<const char *, engineClasses> classNames{"rcs", "bcs", "vcs", "vecs", "ccs"};
constexpr size_t maxTiles = 8;

/// In the order of their tiles.
std::vector<drm_xe_mem_region> queryLocalRegions(const os::DrmFile &node) {
    auto regions = queryXeRegions(node);
    std::erase_if(regions,
                  [](const auto &region) { return region.mem_class != DRM_XE_MEM_REGION_CLASS_VRAM; });
    return regions;
}

const Gt &findGt(const Hardware &hardware, uint16_t id) {
    const auto found = std::ranges::find(hardware.gts, id, &Gt::id);
    if (found == hardware.gts.end())
        fail(ZE_RESULT_ERROR_UNKNOWN, "the kernel speaks of GT {}, which it does not list", id);
    return *found;
}

void readGts(const os::DrmFile &node, Hardware &hardware) {
    hardware.gts.clear();
    for (const auto &gt : queryXe(node, DRM_XE_DEVICE_QUERY_GT_LIST, "the GPU's GTs")
                              .elements<drm_xe_gt>(sizeof(drm_xe_query_gt_list))) {
        if (gt.tile_id >= maxTiles)
            fail(ZE_RESULT_ERROR_UNKNOWN, "the kernel puts a GT on tile {}", gt.tile_id);
        hardware.gts.push_back({gt.gt_id, gt.tile_id, gt.type == DRM_XE_QUERY_GT_TYPE_MEDIA});
        hardware.tiles.resize(std::max<size_t>(hardware.tiles.size(), gt.tile_id + 1));
        if (hardware.gts.back().isMedia)
            continue;
        hardware.timestampHz = gt.reference_clock;
        if (gt.ip_ver_major != 0)
            hardware.product.setIpVersion(ipVersion(gt.ip_ver_major, gt.ip_ver_minor, gt.ip_ver_rev));
    }
}

void readTopology(const os::DrmFile &node, Hardware &hardware) {
    const Reply reply = queryXe(node, DRM_XE_DEVICE_QUERY_GT_TOPOLOGY, "the GPU's topology");
    for (size_t offset = 0; offset < reply.size();) {
        const auto mask = reply.at<drm_xe_query_topology_mask>(offset);
        const std::vector<uint32_t> bits = reply.setBits(offset + sizeof mask, mask.num_bytes);
        offset += sizeof mask + mask.num_bytes;
        const Gt &gt = findGt(hardware, mask.gt_id);
        if (gt.isMedia || bits.empty())
            continue;
        Tile &tile = hardware.tiles[gt.tile];
        // Before Xe-HP every sub-slice counts as one for geometry.
        if (mask.type == DRM_XE_TOPO_DSS_COMPUTE ||
            (mask.type == DRM_XE_TOPO_DSS_GEOMETRY && tile.subSlices.empty()))
            tile.subSlices = bits;
        else if (mask.type == DRM_XE_TOPO_EU_PER_DSS || mask.type == DRM_XE_TOPO_SIMD16_EU_PER_DSS)
            tile.maxEusPerSubSlice = static_cast<uint32_t>(bits.size());
        else if (mask.type == DRM_XE_TOPO_L3_BANK)
            tile.cacheBanks = static_cast<uint32_t>(bits.size());
        tile.eus = tile.maxEusPerSubSlice * static_cast<uint32_t>(tile.subSlices.size());
    }
    if (!hardware.product.computes())
        return;
    const Reply table = queryXe(node, DRM_XE_DEVICE_QUERY_HWCONFIG, "the GPU's configuration");
    enum Key : uint8_t { Slices = 1, PixelPipesPerSlice = 4, GeometryPipesPerSlice = 63 };
    auto values = readConfiguration(table);
    for (Tile &tile : hardware.tiles) {
        tile.cacheBytes = readCacheBytes(table, tile.cacheBanks);
        tile.pixelPipes = static_cast<uint32_t>(values[Slices] * values[PixelPipesPerSlice]);
        tile.geometryPipes = static_cast<uint32_t>(values[Slices] * values[GeometryPipesPerSlice]);
    }
}

fs::path gtFolder(const Folders &folders, uint32_t tile, uint32_t gt) {
    return folders.device / text("tile{}/gt{}", tile, gt);
}

class Xe final : public KernelDriver {
public:
    void queryHardware(const os::DrmFile &node, const Folders &, Hardware &hardware) const override {
        const auto identity = queryXe(node, DRM_XE_DEVICE_QUERY_CONFIG, "the GPU")
                                  .at<uint64_t>(sizeof(drm_xe_query_config) +
                                                sizeof(uint64_t) * DRM_XE_QUERY_CONFIG_REV_AND_DEVICE_ID);
        hardware.revision = identity >> 16 & 0xFF;
        hardware.hasReadOnlyPages = true;
        readGts(node, hardware);
        readTopology(node, hardware);
        for (const auto &[id, reserved] : queryXe(node, DRM_XE_DEVICE_QUERY_ENGINES, "the GPU's engines")
                                              .elements<drm_xe_engine>(sizeof(drm_xe_query_engines)))
            if (id.engine_class < engineClasses)
                hardware.engines.push_back({static_cast<EngineClass>(id.engine_class), id.engine_instance,
                                            id.gt_id, findGt(hardware, id.gt_id).tile});
        auto tile = hardware.tiles.begin();
        for (const drm_xe_mem_region &region : queryXeRegions(node)) {
            if (region.mem_class == DRM_XE_MEM_REGION_CLASS_SYSMEM)
                hardware.systemRegionBytes = region.total_size;
            else if (region.mem_class == DRM_XE_MEM_REGION_CLASS_VRAM && tile != hardware.tiles.end())
                (tile++)->memoryBytes = region.total_size;
        }
    }

    std::vector<uint64_t> queryUsedBytes(const os::DrmFile &node) const override {
        std::vector<uint64_t> used;
        for (const drm_xe_mem_region &region : queryLocalRegions(node))
            used.push_back(region.used);
        return used;
    }

    bool isWedged(const os::DrmFile &node) const override {
        drm_xe_device_query request{.query = DRM_XE_DEVICE_QUERY_CONFIG};
        const int error = node.tryControl(DRM_IOCTL_XE_DEVICE_QUERY, &request);
        if (error != 0 && error != ECANCELED)
            node.query(DRM_IOCTL_XE_DEVICE_QUERY, &request, "the GPU's state");
        return error == ECANCELED;
    }

    std::vector<FirmwareVersion> queryFirmware(const os::DrmFile &node) const override {
        std::vector<FirmwareVersion> versions;
        for (const auto &[type, name] :
             {std::pair<uint16_t, const char *>{XE_QUERY_UC_TYPE_GUC_SUBMISSION, "GuC submission"},
              {XE_QUERY_UC_TYPE_HUC, "HuC"}}) {
            drm_xe_query_uc_fw_version version{.uc_type = type};
            drm_xe_device_query request{.query = DRM_XE_DEVICE_QUERY_UC_FW_VERSION,
                                        .size = sizeof version,
                                        .data = reinterpret_cast<uintptr_t>(&version)};
            if (node.tryControl(DRM_IOCTL_XE_DEVICE_QUERY, &request) == 0)
                versions.push_back(
                    {name, text("{}.{}.{}", version.major_ver, version.minor_ver, version.patch_ver)});
        }
        return versions;
    }

    std::unique_ptr<Connection> connect(std::shared_ptr<const os::DrmFile> node,
                                        const Hardware &hardware) const override {
        return connectToXe(std::move(node), hardware);
    }

    backend::Device::Clocks readClocks(const os::DrmFile &node, const Engine &engine) const override {
        drm_xe_query_engine_cycles cycles{.eci = xeEngineOf(engine), .clockid = CLOCK_MONOTONIC_RAW};
        drm_xe_device_query request{.query = DRM_XE_DEVICE_QUERY_ENGINE_CYCLES,
                                    .size = sizeof cycles,
                                    .data = reinterpret_cast<uintptr_t>(&cycles)};
        node.query(DRM_IOCTL_XE_DEVICE_QUERY, &request, "the GPU's clock");
        return {std::chrono::nanoseconds(cycles.cpu_timestamp + cycles.cpu_delta / 2), cycles.engine_cycles};
    }

    std::unique_ptr<Observer> observe(const Card &card, uint32_t tile) const override {
        return observeXe(card, tile);
    }

    GtFiles filesOf(const Folders &folders, const Gt &gt) const override {
        const fs::path clocks = gtFolder(folders, gt.tile, gt.id) / "freq0";
        return {.hardwareMin = clocks / "rpn_freq",
                .hardwareMax = clocks / "rp0_freq",
                .min = clocks / "min_freq",
                .max = clocks / "max_freq",
                .actual = clocks / "act_freq",
                .requested = clocks / "cur_freq",
                .efficient = clocks / "rpe_freq",
                .achievable = clocks / "rpa_freq",
                .throttled = clocks / "throttle/status",
                .throttleReason = clocks / "throttle/reason_",
                .memoryMax = folders.device / text("tile{}/memory/freq0/max_freq", gt.tile)};
    }

    fs::path schedulerFolder(const Folders &folders, const Engine &engine) const override {
        return gtFolder(folders, engine.tile, engine.gt) / "engines" /
               classNames[static_cast<size_t>(engine.kind)];
    }

    SchedulerFiles schedulerFiles() const override {
        return {{"timeslice_duration_us", 1}, {"preempt_timeout_us", 1}, {"job_timeout_ms", 1000}, false};
    }

    std::string pmuName(const Folders &folders, const Hardware &) const override {
        std::string name = "xe_" + folders.device.filename().native();
        std::ranges::replace(name, ':', '_');
        return name;
    }

    std::optional<PmuEvents> pmuEvents(const Engine &engine, uint32_t function) const override {
        const uint64_t which = uint64_t{engine.gt} << 60 | uint64_t{function} << 44 |
                               static_cast<uint64_t>(engine.kind) << 20 | uint64_t{engine.instance} << 12;
        constexpr uint64_t activeTicks = 2;
        constexpr uint64_t totalTicks = 3;
        return PmuEvents{which | activeTicks, which | totalTicks};
    }

    double busySeconds(const os::DrmClient &client, EngineClass kind,
                       const Hardware &hardware) const override {
        const auto cycles = client.counters.find(text("cycles-{}", classNames[static_cast<size_t>(kind)]));
        return cycles != client.counters.end()
                   ? static_cast<double>(cycles->second) / std::max(1U, hardware.timestampHz)
                   : 0;
    }
};

} // namespace

Reply queryXe(const os::DrmFile &node, uint32_t kind, std::string_view subject) {
    drm_xe_device_query request{.query = kind};
    node.query(DRM_IOCTL_XE_DEVICE_QUERY, &request, subject);
    Reply reply(request.size);
    request.data = reply.address();
    node.query(DRM_IOCTL_XE_DEVICE_QUERY, &request, subject);
    return reply;
}

std::vector<drm_xe_mem_region> queryXeRegions(const os::DrmFile &node) {
    return queryXe(node, DRM_XE_DEVICE_QUERY_MEM_REGIONS, "the GPU's memory")
        .elements<drm_xe_mem_region>(sizeof(drm_xe_query_mem_regions));
}

const KernelDriver &xeDriver() {
    static const auto *driver = new Xe;
    return *driver;
}

} // namespace nadir::intel
