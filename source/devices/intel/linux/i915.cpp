#include "devices/intel/linux/i915.h"

#include "devices/intel/linux/configuration.h"
#include "devices/intel/linux/connections.h"
#include "devices/intel/metrics/linux/observers.h"
#include "os_interface/linux/sysfs.h"

#include <i915_drm.h>

#include <algorithm>
#include <array>

namespace nadir::intel {
namespace {

constexpr std::array<const char *, engineClasses> folderNames{"rcs", "bcs", "vcs", "vecs", "ccs"};
constexpr std::array<const char *, engineClasses> usageNames{"render", "copy", "video", "video-enhance",
                                                             "compute"};

/// Upstream's i915 drives no GPU with more than one tile.
std::optional<drm_i915_memory_region_info> queryLocalMemory(const os::DrmFile &node) {
    if (const auto reply = queryI915(node, DRM_I915_QUERY_MEMORY_REGIONS, "the GPU's memory"))
        for (const auto &region :
             reply->elements<drm_i915_memory_region_info>(sizeof(drm_i915_query_memory_regions)))
            if (region.region.memory_class == I915_MEMORY_CLASS_DEVICE)
                return region;
    return std::nullopt;
}

} // namespace

// A reply may be given more room than it needs, so nobody asks for its size first.
std::optional<Reply> queryI915(const os::DrmFile &node, uint64_t kind, std::string_view subject,
                               uint32_t flags) {
    constexpr int32_t room = 8192;
    Reply reply(room);
    drm_i915_query_item item{.query_id = kind, .length = room, .flags = flags, .data_ptr = reply.address()};
    drm_i915_query request{.num_items = 1, .items_ptr = reinterpret_cast<uintptr_t>(&item)};
    node.query(DRM_IOCTL_I915_QUERY, &request, subject);
    if (item.length == -EINVAL || item.length == -ENODEV)
        return std::nullopt;
    if (item.length < 0)
        os::failSystem(-item.length, "query", subject);
    return reply;
}

uint32_t readI915Parameter(const os::DrmFile &node, int name) {
    int value = 0;
    drm_i915_getparam request{name, &value};
    return node.tryControl(DRM_IOCTL_I915_GETPARAM, &request) == 0 ? static_cast<uint32_t>(value) : 0;
}

void readI915Topology(const Reply &reply, Tile &tile) {
    const auto layout = reply.at<drm_i915_query_topology_info>(0);
    tile.subSlicesPerSlice = layout.max_subslices;
    for (size_t slice = 0; slice < layout.max_slices; ++slice) {
        const size_t mask = sizeof layout + layout.subslice_offset + slice * layout.subslice_stride;
        for (const uint32_t subSlice : reply.setBits(mask, layout.subslice_stride)) {
            const size_t number = slice * layout.max_subslices + subSlice;
            const auto eus = static_cast<uint32_t>(
                reply.setBits(sizeof layout + layout.eu_offset + number * layout.eu_stride, layout.eu_stride)
                    .size());
            tile.subSlices.push_back(static_cast<uint32_t>(number));
            tile.eus += eus;
            tile.maxEusPerSubSlice = std::max(tile.maxEusPerSubSlice, eus);
        }
    }
}

const char *I915::findObstacle(const Folders &, const Product &product) const {
    return product.generation == &xeHpc ? "no upstream i915 drives Data Center Max, and this one lacks the "
                                          "interface of Intel's own i915"
                                        : nullptr;
}

void I915::queryHardware(const os::DrmFile &node, const Folders &folders, Hardware &hardware) const {
    hardware.revision = readI915Parameter(node, I915_PARAM_REVISION);
    hardware.timestampHz = readI915Parameter(node, I915_PARAM_CS_TIMESTAMP_FREQUENCY);
    if (const auto topology = queryI915(node, DRM_I915_QUERY_TOPOLOGY_INFO, "the GPU's topology"))
        readI915Topology(*topology, hardware.tiles[0]);
    if (hardware.product.computes())
        if (const auto table = queryI915(node, DRM_I915_QUERY_HWCONFIG_BLOB, "the GPU's configuration"))
            hardware.tiles[0].cacheBytes = readCacheBytes(*table, 0);
    if (const auto memory = queryLocalMemory(node))
        hardware.tiles[0].memoryBytes = memory->probed_size;
    // No query lists the GTs. A second one is for media.
    if (os::exists(folders.card / "gt/gt1"))
        hardware.gts.push_back({.id = 1, .isMedia = true});
    const auto engines = queryI915(node, DRM_I915_QUERY_ENGINE_INFO, "the GPU's engines");
    for (const auto &info : engines
                                ? engines->elements<drm_i915_engine_info>(sizeof(drm_i915_query_engine_info))
                                : std::vector<drm_i915_engine_info>{}) {
        const auto kind = static_cast<EngineClass>(info.engine.engine_class);
        const bool isMedia = kind == EngineClass::Video || kind == EngineClass::VideoEnhance;
        if (info.engine.engine_class < engineClasses)
            hardware.engines.push_back(
                {kind, info.engine.engine_instance, isMedia ? hardware.gts.back().id : uint16_t{0}, 0});
    }
}

std::vector<uint64_t> I915::queryUsedBytes(const os::DrmFile &node) const {
    const auto memory = queryLocalMemory(node);
    return {memory ? memory->probed_size - memory->unallocated_size : 0};
}

bool I915::isWedged(const os::DrmFile &node) const {
    // Throttling waits for the client's work, and for one without any only asks whether the GPU is
    // wedged.
    const int error = node.idle().tryControl(DRM_IOCTL_I915_GEM_THROTTLE, nullptr);
    if (error != 0 && error != EIO)
        node.idle().query(DRM_IOCTL_I915_GEM_THROTTLE, nullptr, "the GPU's state");
    return error == EIO;
}

std::vector<FirmwareVersion> I915::queryFirmware(const os::DrmFile &node) const {
    const auto reply = queryI915(node, DRM_I915_QUERY_GUC_SUBMISSION_VERSION, "the GPU's firmware");
    if (!reply)
        return {};
    const auto version = reply->at<drm_i915_query_guc_submission_version>(0);
    return {{"GuC submission", text("{}.{}.{}", version.major, version.minor, version.patch)}};
}

std::unique_ptr<Connection> I915::connect(std::shared_ptr<const os::DrmFile> node,
                                          const Hardware &hardware) const {
    node->openIdleClient();
    return connectToI915(std::move(node), hardware);
}

backend::Device::Clocks I915::readClocks(const os::DrmFile &node, const Engine &) const {
    // All engines count alike.
    drm_i915_reg_read request{.offset = timestampRegister | I915_REG_READ_8B_WA};
    // The kernel does not say when it read. A call that was held up leaves that open, and is made again.
    constexpr std::chrono::microseconds brief{10};
    backend::Device::Clocks best{};
    auto shortest = std::chrono::nanoseconds::max();
    for (int attempt = 0; attempt < 4 && shortest > brief; ++attempt) {
        const auto before = os::rawMonotonicTime();
        node.query(DRM_IOCTL_I915_REG_READ, &request, "the GPU's clock");
        if (const auto took = os::rawMonotonicTime() - before; took < shortest) {
            shortest = took;
            best = {before + took / 2, request.val};
        }
    }
    return best;
}

std::unique_ptr<Observer> I915::observe(const Card &card, uint32_t) const {
    return observeI915(card);
}

GtFiles I915::filesOf(const Folders &folders, const Gt &gt) const {
    const fs::path folder = folders.card / text("gt/gt{}", gt.id);
    // Before Linux 5.19 the one GT's clocks were in the card's folder.
    const std::string start = os::exists(folder) ? folder / "rps_" : folders.card / "gt_";
    const auto clock = [&](const char *name) { return fs::path(text("{}{}_freq_mhz", start, name)); };
    return {.hardwareMin = clock("RPn"),
            .hardwareMax = clock("RP0"),
            .min = clock("min"),
            .max = clock("max"),
            .factoryMin = folder / ".defaults/rps_min_freq_mhz",
            .factoryMax = folder / ".defaults/rps_max_freq_mhz",
            .boost = clock("boost"),
            .actual = clock("act"),
            .requested = clock("cur"),
            .efficient = clock("RP1"),
            .throttled = folder / "throttle_reason_status",
            .throttleReason = folder / "throttle_reason_",
            .sleepEnabled = folder / "rc6_enable",
            .mediaRatio = folder / "media_freq_factor"};
}

fs::path I915::schedulerFolder(const Folders &folders, const Engine &engine) const {
    return folders.card / text("engine/{}{}", folderNames[static_cast<size_t>(engine.kind)], engine.instance);
}

SchedulerFiles I915::schedulerFiles() const {
    return {
        {"timeslice_duration_ms", 1000}, {"preempt_timeout_ms", 1000}, {"heartbeat_interval_ms", 1000}, true};
}

std::string I915::pmuName(const Folders &folders, const Hardware &hardware) const {
    std::string name = hardware.isDiscrete() ? "i915_" + folders.device.filename().native() : "i915";
    std::ranges::replace(name, ':', '_');
    return name;
}

std::optional<PmuEvents> I915::pmuEvents(const Engine &engine, uint32_t function) const {
    const auto kind = static_cast<uint64_t>(engine.kind);
    return function == 0 ? std::optional(PmuEvents{I915_PMU_ENGINE_BUSY(kind, uint64_t{engine.instance})})
                         : std::nullopt;
}

double I915::busySeconds(const os::DrmClient &client, EngineClass kind, const Hardware &) const {
    const auto time = client.counters.find(usageKeyOf(kind));
    return time != client.counters.end() ? static_cast<double>(time->second) / std::nano::den : 0;
}

std::string I915::usageKeyOf(EngineClass kind) {
    return text("engine-{}", usageNames[static_cast<size_t>(kind)]);
}

const KernelDriver &i915Driver() {
    static const auto *driver = new I915;
    return *driver;
}

} // namespace nadir::intel
