// What i915, xe and Intel's driver for Windows answer.

#include "devices/intel/description.h"
#include "devices/intel/linux/kernel_driver.h"
#include "fuzz/targets.h"
#include "os_interface/windows/kmd_block.h"

#include <i915_drm.h>
#include <xe_drm.h>

#include <bit>
#include <cstring>

namespace nadir::fuzz {
namespace {

/// It stands between the replies, which are in the order of their queries' numbers.
constexpr std::string_view nextReply = "NEXT";
std::string_view queryReplies;

std::string_view replyTo(uint64_t query) {
    std::string_view rest = queryReplies;
    for (; query != 0 && rest.find(nextReply) != std::string_view::npos; --query)
        rest.remove_prefix(rest.find(nextReply) + nextReply.size());
    return query == 0 ? rest.substr(0, rest.find(nextReply)) : "";
}

void describeGpu(const intel::KernelDriver &kernel, uint32_t deviceId, std::string_view replies) {
    queryReplies = replies;
    static const os::DrmFile node("/dev/null");
    intel::Hardware hardware{.deviceId = deviceId, .product = intel::findProduct(deviceId)};
    kernel.queryHardware(node, {}, hardware);
    intel::describe(hardware, {}, std::nullopt);
    for (uint32_t tile = 0; tile < hardware.tiles.size(); ++tile)
        intel::describe(hardware, {}, tile);
    kernel.queryUsedBytes(node);
}

const std::array<os::KmdRequest, 2> kmdRequests{{{.id = 1, .component = 2}, {.id = 3, .component = 4}}};

void readKernelReply(std::string_view input) {
    const size_t driver = choose(input, 4);
    if (driver == 0) {
        os::KmdBlock block{};
        input.copy(reinterpret_cast<char *>(&block), sizeof block);
        std::vector<os::KmdReply> replies;
        os::decodeReplies(block, kmdRequests, replies);
        expect(replies.size() == kmdRequests.size(), "each request has a reply");
    } else {
        describeGpu(driver == 1 ? intel::i915Driver() : intel::xeDriver(),
                    std::array{0x56A5, 0xE20B, 0x0BD5}.at(driver - 1), input);
    }
}

template <class... Parts>
std::string bytesOf(const Parts &...parts) {
    return (std::string(reinterpret_cast<const char *>(&parts), sizeof parts) + ...);
}

std::string joined(std::initializer_list<std::string> replies) {
    std::string all;
    for (const std::string &reply : replies)
        all.append(reply).append(nextReply);
    return all;
}

std::vector<std::string> soundKernelReplies() {
    using Words = std::array<uint32_t, 4>;
    constexpr uint64_t one = 1;
    const std::string configuration = bytesOf(std::array<uint32_t, 6>{7, 1, 4, 64, 1, 256});
    const std::string xe = joined(
        {bytesOf(one, drm_xe_engine{{DRM_XE_ENGINE_CLASS_COMPUTE}}),
         bytesOf(one, drm_xe_mem_region{.mem_class = DRM_XE_MEM_REGION_CLASS_VRAM, .total_size = one << 33}),
         bytesOf(std::array<uint64_t, 6>{5, 0xE20B, 1, 4096, 48, 1}),
         bytesOf(one, drm_xe_gt{.reference_clock = 19'200'000}), configuration,
         bytesOf(std::array<uint16_t, 12>{0, DRM_XE_TOPO_DSS_COMPUTE, 4, 0, 0xff, 0, 0,
                                          DRM_XE_TOPO_EU_PER_DSS, 4, 0, 0xff})});
    const std::string i915 =
        joined({"", bytesOf(std::array<uint16_t, 12>{0, 1, 2, 8, 1, 1, 2, 1, 0x301, 0xffff}),
                bytesOf(Words{1}, drm_i915_engine_info{{I915_ENGINE_CLASS_COMPUTE}}), "",
                bytesOf(Words{1}, drm_i915_memory_region_info{{I915_MEMORY_CLASS_DEVICE}, 0, one << 32}),
                configuration});
    return {chosen(0, bytesOf(std::array<uint32_t, 12>{0, 2, 36, 1, 2, 0, 4, 99, 3, 4, 7, 0})),
            chosen(1, i915), chosen(2, xe), chosen(3, xe)};
}

} // namespace

std::vector<Target> kernelReplyTargets() {
    return {{"kernels", readKernelReply, soundKernelReplies}};
}

} // namespace nadir::fuzz

/// In place of libdrm's.
extern "C" int drmIoctl(int /*descriptor*/, unsigned long request, void *argument) {
    using nadir::fuzz::replyTo;
    if (request == DRM_IOCTL_XE_DEVICE_QUERY) {
        auto &query = *static_cast<drm_xe_device_query *>(argument);
        replyTo(query.query).copy(std::bit_cast<char *>(query.data), query.size);
        query.size = replyTo(query.query).size();
    } else if (request == DRM_IOCTL_I915_QUERY) {
        auto &item =
            *std::bit_cast<drm_i915_query_item *>(static_cast<drm_i915_query *>(argument)->items_ptr);
        const size_t bytes = replyTo(item.query_id).copy(std::bit_cast<char *>(item.data_ptr), item.length);
        item.length = bytes != 0 ? static_cast<int32_t>(bytes) : -EINVAL;
    }
    return 0;
}
