// Enlarges an image through a sampler with a linear filter.

#include "zello_common.h"

#include <cmath>

namespace {

zello::Owned<ze_image_handle_t> createImage(const zello::Session &session, uint32_t width, uint32_t height,
                                            ze_image_flags_t flags) {
    const ze_image_desc_t desc{.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                               .flags = flags,
                               .type = ZE_IMAGE_TYPE_2D,
                               .format = {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM,
                                          ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
                                          ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_A},
                               .width = width,
                               .height = height};
    zello::Owned image(zeImageDestroy);
    CHECK(zeImageCreate(session.context, session.device, &desc, image.address()));
    return image;
}

void sample(const zello::Options &options) {
    const zello::Session session;
    ze_device_image_properties_t limits{.stype = ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
    CHECK(zeDeviceGetImageProperties(session.device, &limits));
    if (limits.maxImageDims2D == 0) {
        std::puts("The device has no images.");
        return;
    }

    // Red rises to the right, and green downwards.
    constexpr uint32_t small = 16, large = 4 * small, step = 16;
    using Pixel = std::array<uint8_t, 4>;
    std::vector<Pixel> pixels;
    for (uint32_t y = 0; y < small; ++y)
        for (uint32_t x = 0; x < small; ++x)
            pixels.push_back({static_cast<uint8_t>(x * step), static_cast<uint8_t>(y * step), 0, 255});
    const auto from = createImage(session, small, small, 0);
    const auto to = createImage(session, large, large, ZE_IMAGE_FLAG_KERNEL_WRITE);

    const ze_sampler_desc_t samplerDesc{.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
                                        .addressMode = ZE_SAMPLER_ADDRESS_MODE_CLAMP,
                                        .filterMode = ZE_SAMPLER_FILTER_MODE_LINEAR,
                                        .isNormalized = 1};
    zello::Owned sampler(zeSamplerDestroy);
    CHECK(zeSamplerCreate(session.context, session.device, &samplerDesc, sampler.address()));

    const auto module = session.createModule("resize");
    const auto kernel = zello::createKernel(module, "resize", ze_image_handle_t{from},
                                            ze_sampler_handle_t{sampler}, ze_image_handle_t{to});
    CHECK(zeKernelSetGroupSize(kernel, 16, 4, 1));
    const ze_group_count_t groups{large / 16, large / 4, 1};

    std::vector<Pixel> result(size_t{large} * large);
    const auto pool = session.createEventPool(1);
    const auto done = zello::createEvent(pool, 0);
    const auto list = session.createImmediateList(zello::Group::Compute, options.mode());
    CHECK(zeCommandListAppendImageCopyFromMemory(list, from, pixels.data(), nullptr, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendImageCopyToMemory(list, result.data(), to, nullptr, done, 0, nullptr));
    CHECK(zeEventHostSynchronize(done, zello::forever));

    const auto rampAt = [](size_t position) {
        return std::clamp((static_cast<double>(position) + 0.5) * small / large - 0.5, 0.0, small - 1.0) *
               step;
    };
    for (size_t i = 0; i < result.size(); ++i)
        zello::require(std::abs(result[i][0] - rampAt(i % large)) <= 1 &&
                           std::abs(result[i][1] - rampAt(i / large)) <= 1,
                       "both ramps to be smooth at pixel " + std::to_string(i));
    std::printf("An image of %u x %u pixels was enlarged to %u x %u.\n", small, small, large, large);
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
