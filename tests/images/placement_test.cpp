// Images whose texels, or the other side of whose copies, lie where a GPU needs another way to reach them.

#include "image_test.h"

namespace {

using Words = std::array<uint32_t, 4>;

class ImagePlacement : public ImageTest {
protected:
    reference::Image filled(ze_image_type_t type, Extent size, const reference::Format &format) {
        reference::Image model(type, size, format);
        model.randomize(random);
        return model;
    }

    const reference::Format rgba = formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UINT);
};

TEST_F(ImagePlacement, CopiesJoinImagesOfDifferentTypes) {
    const reference::Image model = filled(ZE_IMAGE_TYPE_2D, {9, 5, 1}, rgba);
    std::optional<ImageHandle> from = upload(model);
    for (const auto type :
         {ZE_IMAGE_TYPE_1DARRAY, ZE_IMAGE_TYPE_3D, ZE_IMAGE_TYPE_2DARRAY, ZE_IMAGE_TYPE_1DARRAY}) {
        ImageHandle to =
            upload({type, model.size, formatOf(ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_FLOAT)});
        CHECK(zeCommandListAppendImageCopy(direct, to, *from, nullptr, 0, nullptr));
        ASSERT_EQ(download(to, model.bytes.size()), model.bytes) << type;
        from.emplace(std::move(to));
    }
}

TEST_F(ImagePlacement, CopiesTakeSlicesThatAreNoWholeRows) {
    const reference::Image model = filled(ZE_IMAGE_TYPE_3D, {3, 2, 4}, rgba);
    constexpr uint32_t rowBytes = 12, rowPitch = 13, slicePitch = 31;
    const auto memory = allocate<uint8_t>(ZE_MEMORY_TYPE_HOST, size_t{4} * slicePitch);
    const ImageHandle from = upload(model), to = create(describe(model));
    CHECK(zeCommandListAppendImageCopyToMemoryExt(direct, memory.get(), from, nullptr, rowPitch, slicePitch,
                                                  nullptr, 0, nullptr));
    for (size_t row = 0; row < 8; ++row) {
        const uint8_t *start = &memory[row / 2 * slicePitch + row % 2 * rowPitch];
        EXPECT_TRUE(std::equal(start, start + rowBytes, &model.bytes[row * rowBytes])) << row;
    }
    CHECK(zeCommandListAppendImageCopyFromMemoryExt(direct, to, memory.get(), nullptr, rowPitch, slicePitch,
                                                    nullptr, 0, nullptr));
    EXPECT_EQ(download(to, model.bytes.size()), model.bytes);
}

TEST_F(ImagePlacement, CopiesReachVirtualMemoryWithinAndAcrossMappings) {
    size_t page = 0;
    CHECK(zeVirtualMemQueryPageSize(context, device, 1, &page));
    void *range = nullptr;
    CHECK(zeVirtualMemReserve(context, nullptr, 2 * page, &range));
    auto *const start = static_cast<uint8_t *>(range);
    for (uint8_t *at : {start, start + page}) {
        ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page};
        ze_physical_mem_handle_t physical = nullptr;
        CHECK(zePhysicalMemCreate(context, device, &desc, &physical));
        CHECK(zeVirtualMemMap(context, at, page, physical, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    }
    for (uint8_t *at : {start, start + page - 50}) {
        const reference::Image model = filled(ZE_IMAGE_TYPE_2D, {9, 5, 1}, rgba);
        const ImageHandle to = create(describe(model));
        CHECK(zeCommandListAppendImageCopyToMemory(direct, at, upload(model), nullptr, nullptr, 0, nullptr));
        CHECK(zeCommandListAppendImageCopyFromMemory(direct, to, at, nullptr, nullptr, 0, nullptr));
        EXPECT_EQ(download(to, model.bytes.size()), model.bytes);
    }
}

TEST_F(ImagePlacement, KernelsFilterAndWritePitchedMemoryAtAnyAlignment) {
    constexpr uint32_t width = 21, height = 5;
    const auto memory = allocate<uint8_t>(ZE_MEMORY_TYPE_DEVICE, 1 << 16);
    const ze_sampler_desc_t linear{.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
                                   .addressMode = ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                   .filterMode = ZE_SAMPLER_FILTER_MODE_LINEAR};
    const auto sampler = createSampler(linear);
    const auto at = share<std::array<float, 4>>({{3.25F, 2.75F}, {0.25F, 4.5F}});
    const auto texels = share<std::array<float, 4>>(2);
    for (const auto type :
         {ZE_IMAGE_FORMAT_TYPE_UNORM, ZE_IMAGE_FORMAT_TYPE_SNORM, ZE_IMAGE_FORMAT_TYPE_FLOAT}) {
        for (const size_t offset : {0, 256}) {
            reference::Image model =
                filled(ZE_IMAGE_TYPE_2D, {width, height, 1}, formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, type));
            SCOPED_TRACE(model.format.name() + " at " + std::to_string(offset));
            const ze_image_pitched_exp_desc_t pitched{.stype = ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC,
                                                      .ptr = &memory[offset]};
            const ImageHandle image = upload(model, &pitched);
            run(zello::createKernel(kernelsFor(model.type), "sample_f", ze_image_handle_t{image},
                                    ze_sampler_handle_t{sampler}, at.data(), texels.data()),
                2);
            for (size_t i = 0; i < 2; ++i)
                EXPECT_THAT(texels[i],
                            testing::Pointwise(testing::DoubleNear(0.02), model.sample(linear, at[i])));
            texels[0] = {0.25F, 1};
            run(zello::createKernel(kernelsFor(model.type), "write_f", ze_image_handle_t{image},
                                    share<reference::Point>(1, {20, 4}).data(), texels.data()),
                1);
            model.bytes = download(image, model.bytes.size());
            EXPECT_THAT(model.read({20, 4}),
                        testing::Pointwise(testing::DoubleNear(1e-4), reference::Texel{0.25, 1, 0, 1}));
        }
    }
}

TEST_F(ImagePlacement, KernelsFilterAnyFormatInTheLargestGroups) {
    const uint32_t items = DeviceTest::limits().maxTotalGroupSize;
    const ze_sampler_desc_t linear{.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
                                   .addressMode = ZE_SAMPLER_ADDRESS_MODE_CLAMP,
                                   .filterMode = ZE_SAMPLER_FILTER_MODE_LINEAR};
    const auto sampler = createSampler(linear);
    const auto at = share<std::array<float, 4>>(items, {1.25F, 0.75F, 1});
    for (const auto layout : {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_LAYOUT_5_6_5}) {
        const reference::Image model =
            filled(ZE_IMAGE_TYPE_3D, {3, 3, 3}, formatOf(layout, ZE_IMAGE_FORMAT_TYPE_UNORM));
        const auto texels = share<std::array<float, 4>>(items);
        run(zello::createKernel(kernelsFor(model.type), "sample_f", ze_image_handle_t{upload(model)},
                                ze_sampler_handle_t{sampler}, at.data(), texels.data()),
            {items, 1, 1}, {1, 1, 1});
        EXPECT_THAT(texels.back(),
                    testing::Pointwise(testing::DoubleNear(0.02), model.sample(linear, at[0])));
    }
}

TEST_F(ImagePlacement, KernelsWriteThroughAViewAndNotOutsideIt) {
    for (const auto type : {ZE_IMAGE_TYPE_1DARRAY, ZE_IMAGE_TYPE_2D, ZE_IMAGE_TYPE_2DARRAY}) {
        for (const auto layout : {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8}) {
            reference::Image model = filled(type, {4, 3, 1}, rgba);
            const ImageHandle image = upload(model);
            model.format = formatOf(layout, ZE_IMAGE_FORMAT_TYPE_UINT);
            const ImageHandle seen = view(describe(model), image);
            const auto at = share<reference::Point>({{1, 2}, {4, 0}, {-1, 0}, {INT32_MIN, 0}, {1 << 30, 0}});
            run(zello::createKernel(kernelsFor(type), "write_ui", ze_image_handle_t{seen}, at.data(),
                                    share<Words>(at.size(), {7}).data()),
                at.size());
            std::ranges::copy(std::array<uint8_t, 4>{7}, &model.bytes[36]);
            EXPECT_EQ(download(image, model.bytes.size()), model.bytes) << type << ", " << layout;
        }
    }
}

} // namespace
