#include "drivers/prelim_interface.h"
#include "drivers/queries.h"

#include <i915_drm.h>

namespace nadir::emulator {
namespace {

int parameter(Card &card, int which) {
    const Gpu &gpu = card.gpu();
    switch (which) {
    case I915_PARAM_IRQ_ACTIVE:
    case I915_PARAM_ALLOW_BATCHBUFFER:
    case I915_PARAM_LAST_DISPATCH:
    case I915_PARAM_HAS_EXEC_CONSTANTS:
    case I915_PARAM_PXP_STATUS:
        throw Errno{ENODEV};
    case I915_PARAM_CHIPSET_ID:
        return card.description().deviceId;
    case I915_PARAM_REVISION:
        return card.description().revision;
    case I915_PARAM_NUM_FENCES_AVAIL:
        return gpu.discrete() ? 0 : 32;
    case I915_PARAM_HAS_BSD:
        return gpu.engines[video] > 0;
    case I915_PARAM_HAS_BSD2:
        return gpu.engines[video] > 1;
    case I915_PARAM_HAS_VEBOX:
        return gpu.engines[videoEnhance] > 0;
    case I915_PARAM_HAS_LLC:
        return !gpu.discrete() && gpu.version < 1270;
    case I915_PARAM_HAS_ALIASING_PPGTT:
        return I915_GEM_PPGTT_FULL;
    case I915_PARAM_SUBSLICE_TOTAL:
        return static_cast<int>(gpu.subslices);
    case I915_PARAM_EU_TOTAL:
        return static_cast<int>(gpu.subslices * gpu.eusPerSubslice);
    case I915_PARAM_HAS_GPU_RESET:
        return 2;
    case I915_PARAM_MMAP_GTT_VERSION:
        return 5;
    case I915_PARAM_HAS_SCHEDULER:
        return I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY | I915_SCHEDULER_CAP_PREEMPTION |
               I915_SCHEDULER_CAP_ENGINE_BUSY_STATS | I915_SCHEDULER_CAP_STATIC_PRIORITY_MAP;
    case I915_PARAM_HAS_CONTEXT_ISOLATION: {
        int classes = 0;
        for (const Engine &engine : card.engines())
            classes |= 1 << engine.type;
        return classes;
    }
    case I915_PARAM_SLICE_MASK:
    case I915_PARAM_SUBSLICE_MASK:
        require(gpu.version < 1255);
        return which == I915_PARAM_SLICE_MASK ? 1 : (1 << gpu.subslices) - 1;
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
        return timestampHz;
    case I915_PARAM_OA_TIMESTAMP_FREQUENCY:
        return static_cast<int>(timestampHz * gpu.oaClockMultiple());
    case I915_PARAM_PERF_REVISION:
        return 7;
    case I915_PARAM_HAS_OVERLAY:
    case I915_PARAM_HAS_WT:
    case I915_PARAM_HAS_SEMAPHORES:
    case I915_PARAM_HAS_SECURE_BATCHES:
    case I915_PARAM_CMD_PARSER_VERSION:
    case I915_PARAM_HAS_RESOURCE_STREAMER:
    case I915_PARAM_HAS_POOLED_EU:
    case I915_PARAM_MIN_EU_IN_POOL:
    case I915_PARAM_MMAP_GTT_COHERENT:
        return 0;
    default:
        if (card.onPrelim() && which > I915_PARAM_HAS_EXEC_TIMELINE_FENCES)
            return prelimParameter(card, which);
        // Every other number up to the last names a feature that the driver always has.
        require(which > 0 && which <= I915_PARAM_HAS_CONTEXT_FREQ_HINT);
        return 1;
    }
}

std::string engineInfo(const Card &card) {
    const std::vector<Engine> engines = card.i915Engines();
    std::string reply =
        record<drm_i915_query_engine_info>([&](auto &info) { info.num_engines = engines.size(); });
    for (const Engine &engine : engines) {
        drm_i915_engine_info info{};
        info.engine = {engine.type, static_cast<std::uint16_t>(card.i915Instance(engine))};
        info.flags = I915_ENGINE_INFO_HAS_LOGICAL_INSTANCE;
        info.logical_instance = engine.instance;
        if (engine.type == video || engine.type == videoEnhance)
            info.capabilities = I915_VIDEO_AND_ENHANCE_CLASS_CAPABILITY_SFC |
                                (engine.type == video ? I915_VIDEO_CLASS_CAPABILITY_HEVC : 0);
        reply += bytesOf(info);
    }
    return reply;
}

std::string memoryRegions(const Card &card, const Caller &caller) {
    const unsigned count = card.gpu().discrete() ? 1 + card.gpu().tiles : 1;
    std::string reply = record<drm_i915_query_memory_regions>([&](auto &info) { info.num_regions = count; });
    for (unsigned region = 0; region < count; ++region) {
        drm_i915_memory_region_info info{};
        info.region.memory_class = region ? I915_MEMORY_CLASS_DEVICE : I915_MEMORY_CLASS_SYSTEM;
        info.region.memory_instance = region ? region - 1 : 0;
        info.probed_size = info.probed_cpu_visible_size = card.totalBytes(region);
        // System memory is not tracked, and upstream, without CAP_PERFMON, all memory looks free.
        const std::uint64_t used =
            region && (caller.privileged() || card.onPrelim()) ? card.usedBytes(region) : 0;
        info.unallocated_size = info.unallocated_cpu_visible_size = info.probed_size - used;
        reply += bytesOf(info);
    }
    return reply;
}

/// Returns the length of the reply.
std::int32_t answer(Client &client, const Caller &caller, const drm_i915_query_item &item) {
    const Card &card = client.card;
    std::string reply;
    // Some replies begin with a header of this size, which the program must have cleared.
    size_t clearedBytes = 0;
    switch (item.query_id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO:
        require(item.flags == 0);
        reply = i915Topology(card.gpu());
        break;
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES:
        require(card.gpu().version >= 1255, ENODEV);
        require((item.flags & 0x00ff00ff) == 0 && card.has({render, 0, 0}));
        reply = i915Topology(card.gpu());
        break;
    case DRM_I915_QUERY_ENGINE_INFO:
        require(item.flags == 0);
        reply = engineInfo(card);
        clearedBytes = sizeof(drm_i915_query_engine_info);
        break;
    case DRM_I915_QUERY_MEMORY_REGIONS:
        require(item.flags == 0);
        client.machine.reapClients(card);
        reply = memoryRegions(card, caller);
        clearedBytes = sizeof(drm_i915_query_memory_regions);
        break;
    case DRM_I915_QUERY_HWCONFIG_BLOB:
        reply = card.gpu().hardwareConfiguration();
        require(!reply.empty(), ENODEV);
        break;
    case DRM_I915_QUERY_GUC_SUBMISSION_VERSION:
        require(!card.onPrelim());
        reply = bytesOf(drm_i915_query_guc_submission_version{0, 1, 24, 4});
        clearedBytes = reply.size();
        break;
    case DRM_I915_QUERY_PERF_CONFIG:
        throw Errno{ENODEV};
    default:
        require(card.onPrelim() && (item.query_id & prelim::mark));
        reply = prelimReply(client, caller, item, clearedBytes);
    }
    const auto length = static_cast<std::int32_t>(reply.size());
    if (item.length != 0) {
        // The kernel compares without sign, so an error left from the last call passes.
        require(static_cast<std::uint32_t>(item.length) >= reply.size());
        require(caller.readArray<char>(item.data_ptr, clearedBytes) == std::vector<char>(clearedBytes));
        caller.copyOut(item.data_ptr, reply);
    }
    return length;
}

} // namespace

/// From Gen12 on, the kernel shows one slice that holds every subslice.
std::string i915Topology(const Gpu &gpu) {
    const unsigned slots = gpu.version < 1255 ? 6 : gpu.isPonteVecchio() ? 64 : 32;
    const unsigned subsliceStride = (slots + 7) / 8;
    const unsigned euStride = (gpu.eusPerSubslice + 7) / 8;
    std::string reply = record<drm_i915_query_topology_info>([&](auto &info) {
        info.max_slices = 1;
        info.max_subslices = slots;
        info.max_eus_per_subslice = gpu.eusPerSubslice;
        info.subslice_offset = 1;
        info.subslice_stride = subsliceStride;
        info.eu_offset = 1 + subsliceStride;
        info.eu_stride = euStride;
    });
    reply += bitMask(1, 1) + bitMask(gpu.subslices, subsliceStride);
    for (unsigned slot = 0; slot < slots; ++slot)
        reply += bitMask(slot < gpu.subslices ? gpu.eusPerSubslice : 0, euStride);
    return reply;
}

void i915GetParameter(Client &client, Ioctl &call) {
    const auto &request = call.argument<drm_i915_getparam>();
    call.caller.write(reinterpret_cast<std::uintptr_t>(request.value), parameter(client.card, request.param));
}

void i915Query(Client &client, Ioctl &call) {
    const auto &request = call.argument<drm_i915_query>();
    require(request.flags == 0);
    for (size_t index = 0; index < request.num_items; ++index) {
        const std::uint64_t address = request.items_ptr + index * sizeof(drm_i915_query_item);
        const auto item = call.caller.read<drm_i915_query_item>(address);
        require(item.query_id != 0);
        // An item's error goes into its length, and the ioctl succeeds.
        std::int32_t length = 0;
        try {
            length = answer(client, call.caller, item);
        } catch (const Errno &error) {
            length = -error.code;
        }
        if (length != item.length)
            call.caller.write(address + offsetof(drm_i915_query_item, length), length);
    }
}

} // namespace nadir::emulator
