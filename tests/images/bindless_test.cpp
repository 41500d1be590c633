// Images that kernels get as plain numbers.

#include "image_test.h"

namespace {

class BindlessImages : public ImageTest {
protected:
    void SetUp() override {
        ImageTest::SetUp();
        uint32_t count = 0;
        CHECK(zeDriverGetExtensionProperties(driver, &count, nullptr));
        std::vector<ze_driver_extension_properties_t> extensions(count);
        CHECK(zeDriverGetExtensionProperties(driver, &count, extensions.data()));
        skipIf(std::ranges::none_of(
                   extensions,
                   [](const auto &it) { return std::string_view(it.name) == ZE_BINDLESS_IMAGE_EXP_NAME; }),
               "the device has no bindless images");
    }

    /// The number of a new image that lasts as long as the test.
    uint64_t add(const reference::Image &model, const ze_sampler_desc_t *sampler = nullptr) {
        ze_image_bindless_exp_desc_t bindless{.stype = ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC,
                                              .pNext = sampler,
                                              .flags = ZE_IMAGE_BINDLESS_EXP_FLAG_BINDLESS};
        if (sampler != nullptr)
            bindless.flags |= ZE_IMAGE_BINDLESS_EXP_FLAG_SAMPLED_IMAGE;
        uint64_t number = 0;
        CHECK(zeImageGetDeviceOffsetExp(images.emplace_back(upload(model, &bindless)), &number));
        return number;
    }

    std::vector<ImageHandle> images;
};

TEST_F(BindlessImages, BringTheirOwnSamplersAndMayDifferBetweenWorkItems) {
    constexpr auto stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC;
    const std::array<ze_sampler_desc_t, 3> samplers{
        {{stype, nullptr, ZE_SAMPLER_ADDRESS_MODE_REPEAT, ZE_SAMPLER_FILTER_MODE_LINEAR, 1},
         {stype, nullptr, ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, ZE_SAMPLER_FILTER_MODE_NEAREST, 0},
         {stype, nullptr, ZE_SAMPLER_ADDRESS_MODE_MIRROR, ZE_SAMPLER_FILTER_MODE_NEAREST, 1}}};
    const std::array models{
        randomImage(ZE_IMAGE_TYPE_2D, formatOf(ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_UNORM)),
        randomImage(ZE_IMAGE_TYPE_2D,
                    formatOf(ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, ZE_IMAGE_FORMAT_TYPE_FLOAT)),
        randomImage(ZE_IMAGE_TYPE_2D, formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_FLOAT))};
    std::array<uint64_t, 3> numbers{};
    for (size_t which = 0; which < models.size(); ++which)
        numbers[which] = add(models[which], &samplers[which]);

    constexpr size_t items = 96;
    const auto handles = share<uint64_t>(items);
    const auto points = share<std::array<float, 2>>(items);
    const auto out = share<float>(items);
    for (size_t i = 0; i < items; ++i) {
        handles[i] = numbers[i % 3];
        for (size_t d = 0; d < 2; ++d) {
            const uint32_t size = models[i % 3].size[d];
            points[i][d] = (static_cast<float>(random() % (size + 2)) - 0.75F) /
                           static_cast<float>(samplers[i % 3].isNormalized != 0 ? size : 1);
        }
    }
    run(zello::createKernel(module("images/bindless"), "sample", handles.data(), points.data(), out.data()),
        items);
    for (size_t i = 0; i < items; ++i)
        EXPECT_NEAR(out[i], models[i % 3].sample(samplers[i % 3], {points[i][0], points[i][1]})[0],
                    isHost() ? 1e-5 : 0.01)
            << "work-item " << i;
}

TEST_F(BindlessImages, AreReadAndWrittenWithTexelsOfFewAndNarrowElements) {
    constexpr uint32_t length = 48;
    const auto format = formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_SINT);
    reference::Image row(ZE_IMAGE_TYPE_2D, {length, 1, 1}, format);
    reference::Image column(ZE_IMAGE_TYPE_2D, {1, length, 1}, format);
    row.randomize(random);
    const uint64_t from = add(row), to = add(column);
    run(zello::createKernel(module("images/bindless"), "negate", from, to), length);
    column.bytes = download(images.back(), column.bytes.size());
    for (int32_t i = 0; i < int32_t{length}; ++i) {
        const reference::Texel given = row.read({i, 0});
        EXPECT_EQ(column.read({0, i}), (reference::Texel{-given[0], -given[1], 0, 1})) << "texel " << i;
    }
}

// The host compiles a launch of this size for the images that it finds among the arguments.
TEST_F(BindlessImages, MayLieInAStructureBesideANumberThatIsNoImage) {
    struct Captures {
        std::array<uint64_t, 2> handles;
        float *out;
    };
    const auto out = share<float>(1024);
    uint32_t choice = 0;
    for (const auto layout : {ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_LAYOUT_16_16}) {
        for (const auto filter : {ZE_SAMPLER_FILTER_MODE_NEAREST, ZE_SAMPLER_FILTER_MODE_LINEAR}) {
            const ze_sampler_desc_t sampler{ZE_STRUCTURE_TYPE_SAMPLER_DESC, nullptr,
                                            ZE_SAMPLER_ADDRESS_MODE_CLAMP, filter, 0};
            const reference::Image model =
                randomImage(ZE_IMAGE_TYPE_2D, formatOf(layout, ZE_IMAGE_FORMAT_TYPE_UNORM));
            Captures captures{{0xbad, 0xbad}, out.data()};
            captures.handles[choice] = add(model, &sampler);
            run(zello::createKernel(module("images/bindless"), "sample_captured", captures, choice),
                out.size());
            for (size_t i = 0; i < out.size(); ++i)
                ASSERT_NEAR(out[i], model.sample(sampler, {static_cast<float>(i), 0.5F})[0],
                            isHost() ? 1e-5 : 0.01)
                    << "work-item " << i;
        }
        ++choice;
    }
}

TEST_F(BindlessImages, ShowAWorkItemItsOwnWrites) {
    const reference::Image zero(ZE_IMAGE_TYPE_2D, {1, 1, 1},
                                formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_UINT));
    const uint64_t from = add(zero), to = add(zero);
    run(zello::createKernel(module("images/bindless"), "add_twice", from, to), 1);
    EXPECT_THAT(download(images.back(), 4), testing::ElementsAre(1, 0, 1, 0));
    // Intel's compiler promises nothing without a fence between the write and the read.
    if (isIntelGpu())
        return;
    run(zello::createKernel(module("images/bindless"), "add_twice", to, to), 1);
    EXPECT_THAT(download(images.back(), 4), testing::ElementsAre(3, 0, 3, 0));
}

} // namespace
