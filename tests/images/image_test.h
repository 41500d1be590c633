#pragma once

#include "blackbox/device_test.h"
#include "reference.h"

#include <bit>

using ImageHandle = zello::Owned<ze_image_handle_t>;

inline constexpr std::array allTypes{ZE_IMAGE_TYPE_1D,      ZE_IMAGE_TYPE_1DARRAY, ZE_IMAGE_TYPE_2D,
                                     ZE_IMAGE_TYPE_2DARRAY, ZE_IMAGE_TYPE_3D,      ZE_IMAGE_TYPE_BUFFER};

/// As RGBA.
inline reference::Format formatOf(ze_image_format_layout_t layout, ze_image_format_type_t type) {
    const std::vector<reference::Format> all = reference::allFormats();
    return *std::ranges::find_if(
        all, [&](const auto &it) { return it.given.layout == layout && it.given.type == type; });
}

/// A texel as a kernel has read it.
using Words = std::array<uint32_t, 4>;

inline reference::Texel valueOf(const Words &words, const reference::Format &format) {
    reference::Texel texel{};
    std::ranges::transform(words, texel.begin(), [&](uint32_t word) -> double {
        if (format.given.type == ZE_IMAGE_FORMAT_TYPE_SINT)
            return static_cast<int32_t>(word);
        return format.isInteger() ? static_cast<double>(word) : std::bit_cast<float>(word);
    });
    return texel;
}

class ImageTest : public DeviceTest {
protected:
    void SetUp() override { skipIf(limits().maxImageDims2D == 0, "the device has no images"); }

    ze_device_image_properties_t limits() const {
        ze_device_image_properties_t limits{.stype = ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
        CHECK(zeDeviceGetImageProperties(device, &limits));
        return limits;
    }

    static ze_image_desc_t describe(const reference::Image &model, const void *chain = nullptr) {
        static constexpr ze_srgb_ext_desc_t srgb{.stype = ZE_STRUCTURE_TYPE_SRGB_EXT_DESC, .sRGB = 1};
        return {.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                .pNext = model.format.isSrgb ? &srgb : chain,
                .flags = ZE_IMAGE_FLAG_KERNEL_WRITE,
                .type = model.type,
                .format = model.format.given,
                .width = model.size[0],
                .height = model.dimensions() > 1 ? model.size[1] : 0,
                .depth = model.dimensions() > 2 ? model.size[2] : 0,
                .arraylevels = model.isArray() ? model.size[model.dimensions()] : 0};
    }

    /// None if the device lacks the format.
    ze_image_sampler_filter_flags_t filtersOf(const reference::Image &model) const {
        const ze_image_desc_t desc = describe(model);
        ze_image_properties_t properties{.stype = ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES};
        CHECK(zeImageGetProperties(device, &desc, &properties));
        return properties.samplerFilterFlags;
    }

    ImageHandle create(const ze_image_desc_t &desc) const {
        ImageHandle image(zeImageDestroy);
        CHECK(zeImageCreate(context, device, &desc, image.address()));
        return image;
    }

    ImageHandle view(const ze_image_desc_t &desc, ze_image_handle_t image) const {
        ImageHandle view(zeImageDestroy);
        CHECK(zeImageViewCreateExt(context, device, &desc, image, view.address()));
        return view;
    }

    ImageHandle upload(const reference::Image &model, const void *chain = nullptr) const {
        ImageHandle image = create(describe(model, chain));
        CHECK(zeCommandListAppendImageCopyFromMemory(direct, image, model.bytes.data(), nullptr, nullptr, 0,
                                                     nullptr));
        return image;
    }

    std::vector<uint8_t> download(ze_image_handle_t image, size_t bytes) const {
        std::vector<uint8_t> found(bytes);
        CHECK(
            zeCommandListAppendImageCopyToMemory(direct, found.data(), image, nullptr, nullptr, 0, nullptr));
        return found;
    }

    zello::Owned<ze_sampler_handle_t> createSampler(const ze_sampler_desc_t &desc) const {
        zello::Owned sampler(zeSamplerDestroy);
        CHECK(zeSamplerCreate(context, device, &desc, sampler.address()));
        return sampler;
    }

    /// Of a random size and with random texels.
    reference::Image randomImage(ze_image_type_t type, const reference::Format &format) {
        const reference::Image shape(type, {1, 1, 1}, format);
        Extent size{1, 1, 1};
        for (size_t d = 0; d < shape.dimensions() + (shape.isArray() ? 1 : 0); ++d)
            size[d] = 1 + random() % (d == 0 ? 37 : 9);
        reference::Image model(type, size, format);
        model.randomize(random);
        return model;
    }

    /// Those of kernels/texels.cl.
    ze_module_handle_t kernelsFor(ze_image_type_t type) {
        return module("images/texels_" + std::to_string(type));
    }

    std::mt19937 random{1};
};
