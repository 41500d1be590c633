// Intel's out-of-tree i915, which data centres run. It has tiles, and lists its clients in sysfs.

#include "base/numbers.h"
#include "devices/intel/commands/batch.h"
#include "devices/intel/linux/configuration.h"
#include "devices/intel/linux/connections.h"
#include "devices/intel/linux/i915.h"
#include "devices/intel/linux/prelim_interface.h"
#include "devices/intel/metrics/linux/prelim_observer.h"
#include "os_interface/linux/sysfs.h"

#include <ctime>

namespace nadir::intel {
namespace {

constexpr const char *versionFile = "prelim_uapi_version";

/// In the order of their tiles.
std::vector<prelim::RegionInfo> queryTileRegions(const os::DrmFile &node) {
    const auto reply = queryI915(node, prelim::regionsQuery, "the GPU's memory");
    auto regions = reply ? reply->elements<prelim::RegionInfo>(prelim::listHeaderBytes)
                         : std::vector<prelim::RegionInfo>{};
    std::erase_if(regions,
                  [](const auto &each) { return each.region.memory_class != I915_MEMORY_CLASS_DEVICE; });
    return regions;
}

/// For a query whose reply completes its question.
template <class Question>
Question askPrelim(const os::DrmFile &node, uint64_t kind, Question question, std::string_view subject) {
    drm_i915_query_item item{.query_id = kind, .length = sizeof question, .data_ptr = addressOf(&question)};
    drm_i915_query request{.num_items = 1, .items_ptr = addressOf(&item)};
    node.query(DRM_IOCTL_I915_QUERY, &request, subject);
    if (item.length < 0)
        os::failSystem(-item.length, "query", subject);
    return question;
}

/// The kernel numbers engines through all tiles, and tells only how far each is from a tile's memory.
void readTileEngines(const os::DrmFile &node, std::span<const prelim::RegionInfo> regions,
                     Hardware &hardware) {
    const auto reply = queryI915(node, prelim::enginesQuery, "the GPU's engines");
    if (!reply)
        return;
    for (const prelim::EngineInfo &info : reply->elements<prelim::EngineInfo>(prelim::listHeaderBytes)) {
        const auto isNear = [&](const prelim::RegionInfo &memory) {
            return askPrelim(node, prelim::distanceQuery, prelim::Distance{info.engine, memory.region},
                             "an engine's tile")
                       .distance == 0;
        };
        // One that is near no other tile is on the last.
        const auto tile =
            static_cast<uint16_t>(std::find_if(regions.begin(), regions.end() - 1, isNear) - regions.begin());
        const auto kind = static_cast<EngineClass>(info.engine.engine_class);
        // A context on the first compute engine gets all of the tile's slices, and the kernel then refuses
        // batches for the others. Upstream offers only that one.
        const bool isSpare = kind == EngineClass::Compute && !hardware.enginesOf(kind, tile).empty();
        if (info.engine.engine_class < engineClasses && !isSpare)
            hardware.engines.push_back({kind, info.engine.engine_instance, tile, tile});
    }
}

/// Older releases ignore a binding's flag for it, and tell only by refusing such pages of the CPU.
bool probeReadOnlyPages(const os::DrmFile &node) {
    constexpr uint64_t pageBytes = 4096;
    drm_i915_gem_userptr request{.user_size = pageBytes, .flags = I915_USERPTR_READ_ONLY};
    request.user_ptr = addressOf(&request) / pageBytes * pageBytes;
    if (node.tryControl(DRM_IOCTL_I915_GEM_USERPTR, &request) != 0)
        return false;
    drm_gem_close closing{.handle = request.handle};
    node.tryControl(DRM_IOCTL_GEM_CLOSE, &closing);
    return true;
}

class PrelimI915 final : public I915 {
public:
    const char *findObstacle(const Folders &folders, const Product &product) const override {
        if (os::probeText(folders.card / versionFile) != "2.1")
            return "it is on Intel's own i915, whose prelim_uapi_version is not 2.1, the one that Nadir "
                   "knows";
        if (!product.memory || (product.generation != &xeHpc && product.generation != &xeHpg))
            return "it is on Intel's own i915, on which Nadir runs work only on Data Center Max, Flex and "
                   "Arc A";
        return nullptr;
    }

    void queryHardware(const os::DrmFile &node, const Folders &folders, Hardware &hardware) const override {
        const std::vector<prelim::RegionInfo> regions = queryTileRegions(node);
        if (regions.empty()) {
            I915::queryHardware(node, folders, hardware);
            return;
        }
        hardware.revision = readI915Parameter(node, I915_PARAM_REVISION);
        hardware.timestampHz = readI915Parameter(node, I915_PARAM_CS_TIMESTAMP_FREQUENCY);
        hardware.hasReadOnlyPages = probeReadOnlyPages(node);
        readTileEngines(node, regions, hardware);
        const auto table = queryI915(node, prelim::configurationQuery, "the GPU's configuration");
        hardware.tiles.clear();
        hardware.gts.clear();
        for (const prelim::RegionInfo &memory : regions) {
            const auto number = static_cast<uint16_t>(hardware.tiles.size());
            hardware.gts.push_back({number, number});
            Tile &tile = hardware.tiles.emplace_back();
            tile.memoryBytes = memory.bytes;
            tile.cacheBytes = table ? readCacheBytes(*table, 0) : 0;
            const Hardware::Engines engines = hardware.enginesOf(EngineClass::Compute, number);
            const auto topology = engines.empty()
                                      ? queryI915(node, DRM_I915_QUERY_TOPOLOGY_INFO, "the GPU's topology")
                                      : queryI915(node, prelim::computeSubSlicesQuery, "the GPU's topology",
                                                  I915_ENGINE_CLASS_COMPUTE | engines[0]->instance << 8);
            if (topology)
                readI915Topology(*topology, tile);
        }
    }

    std::vector<uint64_t> queryUsedBytes(const os::DrmFile &node) const override {
        std::vector<uint64_t> used;
        for (const prelim::RegionInfo &memory : queryTileRegions(node))
            used.push_back(memory.bytes - memory.freeBytes);
        return used.empty() ? I915::queryUsedBytes(node) : used;
    }

    std::unique_ptr<Connection> connect(std::shared_ptr<const os::DrmFile> node,
                                        const Hardware &hardware) const override {
        node->openIdleClient();
        return connectToPrelim(node, hardware);
    }

    backend::Device::Clocks readClocks(const os::DrmFile &node, const Engine &engine) const override {
        // On a virtual function this fails, while the query would read a register that is not there.
        drm_i915_reg_read request{.offset = timestampRegister};
        node.query(DRM_IOCTL_I915_REG_READ, &request, "the GPU's clock");
        const prelim::Cycles read =
            askPrelim(node, prelim::cyclesQuery,
                      prelim::Cycles{.engine = {static_cast<uint16_t>(engine.kind), engine.instance},
                                     .clock = CLOCK_MONOTONIC_RAW},
                      "the GPU's clock");
        return {std::chrono::nanoseconds(read.cpuNanoseconds), read.cycles};
    }

    std::unique_ptr<Observer> observe(const Card &card, uint32_t tile) const override {
        // Nadir has no OA metric sets for Data Center Max, and no other card samples stalls.
        return card.hardware().product.generation == &xeHpc ? observeMaxOnPrelim(card, tile)
                                                            : I915::observe(card, tile);
    }

    GtFiles filesOf(const Folders &folders, const Gt &gt) const override {
        GtFiles files = I915::filesOf(folders, gt);
        files.memoryMax = folders.card / text("gt/gt{}/mem_RP0_freq_mhz", gt.id);
        return files;
    }

    std::optional<Clients> listClients(const Folders &folders) const override {
        Clients clients;
        for (const fs::path &folder : os::listDirectory(folders.card / "clients", "")) {
            // That of a client that has closed is in angle brackets.
            const auto process = os::probeNumber(folder / "pid");
            const auto id = parseNumber<uint32_t>(folder.filename().native());
            if (!process || !id)
                continue;
            const auto read = [&](const std::string &name) {
                return os::probeNumber(folder / name).value_or(0);
            };
            const uint64_t imported = read("total_device_memory_buffer_objects/imported_bytes");
            os::DrmClient &client = clients[{static_cast<uint32_t>(*process), *id}];
            client.id = *id;
            client.counters = {
                {"total-local", read("total_device_memory_buffer_objects/created_bytes") + imported},
                {"shared-local", imported}};
            for (size_t kind = 0; kind < engineClasses; ++kind)
                client.counters[usageKeyOf(static_cast<EngineClass>(kind))] = read(text("busy/{}", kind));
        }
        return clients;
    }
};

} // namespace

bool hasPrelimInterface(const Folders &folders) {
    return os::exists(folders.card / versionFile);
}

const KernelDriver &prelimDriver() {
    static const auto *driver = new PrelimI915;
    return *driver;
}

} // namespace nadir::intel
