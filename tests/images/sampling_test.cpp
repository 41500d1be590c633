// What kernels read and write, held to the reference over seeded formats, sizes, samplers and coordinates.

#include "image_test.h"

#include <bit>
#include <cmath>

namespace {

using reference::Point;
using reference::Texel;
using Coordinates = std::array<float, 4>;

constexpr size_t points = 96;

std::string nameOf(const reference::Image &model) {
    return testing::PrintToString(model.size) + " " + model.format.name();
}

class Texels : public ImageTest, public testing::WithParamInterface<ze_image_type_t> {
protected:
    /// One in each format that kernels can take. Every other one has its channels shuffled.
    std::vector<reference::Image> randomImages(bool withConstants) {
        std::vector<reference::Image> images;
        for (reference::Format format : reference::allFormats()) {
            if (format.bits[0] == 32 && !format.isInteger() &&
                format.given.type != ZE_IMAGE_FORMAT_TYPE_FLOAT)
                continue;
            std::array swizzles{format.given.x, format.given.y, format.given.z, format.given.w};
            if (random() % 2 == 0) {
                std::ranges::shuffle(swizzles, random);
                if (withConstants)
                    swizzles[random() % 4] = static_cast<ze_image_format_swizzle_t>(random() % 6);
            }
            reference::Format shuffled = format;
            shuffled.given = {format.given.layout, format.given.type, swizzles[0],
                              swizzles[1],         swizzles[2],       swizzles[3]};
            // A device may have a format, and not each of its swizzles.
            for (const reference::Format &candidate : {shuffled, format}) {
                if (reference::Image model = randomImage(GetParam(), candidate); filtersOf(model) != 0) {
                    images.push_back(std::move(model));
                    break;
                }
            }
        }
        // OpenCL requires 25 of these.
        EXPECT_GE(images.size(), 25);
        return images;
    }

    template <class... Arguments>
    void launch(const char *verb, const reference::Image &model, size_t items, Arguments... arguments) {
        const std::string name = std::string(verb) + "_" + model.format.suffix();
        run(zello::createKernel(kernelsFor(model.type), name.c_str(), arguments...), items);
    }

    Point randomPoint(const reference::Image &model, int32_t margin) {
        Point point{};
        for (size_t d = 0; d < model.dimensions() + (model.isArray() ? 1 : 0); ++d)
            point[d] = static_cast<int32_t>(random() % (model.size[d] + 2 * margin)) - margin;
        return point;
    }

    /// `slack` is for a filter.
    static bool isNear(const Texel &found, const Texel &expected, const reference::Image &model,
                       double slack) {
        // OpenCL allows a conversion 1.5 ulps, and one of sRGB half a step.
        const double limit = model.format.isInteger() ? 0 : slack + (model.format.isSrgb ? 0.004 : 0x1p-22);
        return std::ranges::equal(found, expected,
                                  [&](double a, double b) { return std::abs(a - b) <= limit; });
    }

    const std::span<Words> words = share<Words>(points);
    const std::span<Point> at = share<Point>(points);
};

TEST_P(Texels, AreReadWithoutASampler) {
    for (const reference::Image &model : randomImages(true)) {
        std::ranges::generate(at, [&] { return randomPoint(model, 0); });
        const ImageHandle image = upload(model);
        launch("read", model, points, ze_image_handle_t{image}, at.data(), words.data());
        for (size_t i = 0; i < points; ++i) {
            const Texel found = valueOf(words[i], model.format), expected = model.read(at[i]);
            ASSERT_TRUE(isNear(found, expected, model, 0))
                << nameOf(model) << " at " << testing::PrintToString(std::tuple(at[i], found, expected));
        }
    }
}

TEST_P(Texels, AreWrittenRoundedAndSaturated) {
    size_t written = 0;
    for (reference::Image &model : randomImages(false)) {
        const reference::Image before = model;
        // A row, so that no texel is written twice.
        const size_t items = model.size[0];
        const Point row = randomPoint(model, 0);
        for (size_t i = 0; i < items; ++i) {
            at[i] = {static_cast<int32_t>(i), row[1], row[2], 0};
            for (uint32_t &word : words[i])
                word = model.format.isInteger()
                           ? static_cast<int32_t>(random()) >> random() % 32
                           : std::bit_cast<uint32_t>(std::uniform_real_distribution(-1.2F, 1.2F)(random));
        }
        const ImageHandle image = upload(model);
        try {
            launch("write", model, items, ze_image_handle_t{image}, at.data(), words.data());
        } catch (const std::runtime_error &) {
            // A GPU may only read some formats.
            ASSERT_THAT(lastError(), testing::HasSubstr("cannot write")) << nameOf(model);
            continue;
        }
        ++written;
        model.bytes = download(image, model.bytes.size());
        for (size_t i = 0; i < items; ++i) {
            const Texel found = model.read(at[i]),
                        expected = model.afterWriting(valueOf(words[i], model.format));
            // OpenCL allows a normalized channel 0.6 steps, and a half to be rounded towards zero.
            const double steps = model.format.given.type == ZE_IMAGE_FORMAT_TYPE_FLOAT ? 1 : 0.6;
            for (size_t c = 0; c < 4; ++c)
                ASSERT_NEAR(found[c], expected[c],
                            steps * model.stepOf(c, expected[c]) + (model.format.isInteger() ? 0 : 0x1p-23))
                    << nameOf(model) << ", component " << c << " at " << testing::PrintToString(at[i]);
        }
        const size_t rowBytes = items * model.format.bytes();
        const auto start = static_cast<ptrdiff_t>((row[2] * size_t{model.size[1]} + row[1]) * rowBytes);
        std::copy_n(before.bytes.begin() + start, rowBytes, model.bytes.begin() + start);
        ASSERT_EQ(model.bytes, before.bytes) << nameOf(model) << ": another row has changed";
    }
    EXPECT_GE(written, 25);
}

TEST_P(Texels, KnowTheirSizeAndFormat) {
    reference::Format format = formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_SINT);
    const reference::Image model = randomImage(GetParam(), format);
    const ImageHandle image = upload(model);
    const auto out = share<uint32_t>(5);
    run(zello::createKernel(kernelsFor(model.type), "query", ze_image_handle_t{image}, out.data()), 1);
    constexpr uint32_t rg = 0x10B2, signedInt16 = 0x10D8;
    EXPECT_THAT(copyOf(out),
                testing::ElementsAre(model.size[0], model.size[1], model.size[2], rg, signedInt16));
}

INSTANTIATE_TEST_SUITE_P(Images, Texels, testing::ValuesIn(allTypes));

class Samplers : public Texels {
protected:
    /// Any that OpenCL allows for the format.
    ze_sampler_desc_t randomSampler(const reference::Image &model) {
        const auto mode = static_cast<ze_sampler_address_mode_t>(random() % 5);
        const bool wraps = mode == ZE_SAMPLER_ADDRESS_MODE_REPEAT || mode == ZE_SAMPLER_ADDRESS_MODE_MIRROR;
        const bool filters =
            (filtersOf(model) & ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR) != 0 && random() % 2 == 0;
        return {.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
                .addressMode = mode,
                .filterMode = filters ? ZE_SAMPLER_FILTER_MODE_LINEAR : ZE_SAMPLER_FILTER_MODE_NEAREST,
                .isNormalized = wraps || random() % 2 == 0};
    }

    /// Up to two periods outside. It keeps clear of the texels' edges, where rounding may choose either side.
    Coordinates randomCoordinates(const reference::Image &model, const ze_sampler_desc_t &sampler) {
        Coordinates coordinates{};
        for (size_t d = 0; d < model.dimensions(); ++d) {
            const auto size = static_cast<float>(model.size[d]);
            float position = static_cast<float>(random() % (size_t{5} * model.size[d])) - 2 * size +
                             static_cast<float>(1 + random() % 15) / 16;
            if (sampler.addressMode == ZE_SAMPLER_ADDRESS_MODE_NONE || random() % 2 == 0)
                position -= std::floor(position / size) * size;
            if (sampler.addressMode == ZE_SAMPLER_ADDRESS_MODE_NONE)
                position = std::clamp(position, 0.5F, size - 0.5F);
            coordinates[d] = sampler.isNormalized != 0 ? position / size : position;
        }
        if (model.isArray())
            coordinates[model.dimensions()] =
                static_cast<float>(random() % 12) - 1.25F + static_cast<float>(random() % 2) / 2;
        return coordinates;
    }
};

TEST_P(Samplers, AddressAndFilterAsOpenClSays) {
    const auto coordinates = share<Coordinates>(points);
    for (const reference::Image &model : randomImages(true)) {
        const ImageHandle image = upload(model);
        for (int round = 0; round < 4; ++round) {
            const ze_sampler_desc_t desc = randomSampler(model);
            std::ranges::generate(coordinates, [&] { return randomCoordinates(model, desc); });
            const auto sampler = createSampler(desc);
            launch("sample", model, points, ze_image_handle_t{image}, ze_sampler_handle_t{sampler},
                   coordinates.data(), words.data());
            // A GPU's weights have eight bits, and its texels here differ by up to 4.
            const double slack = desc.filterMode == ZE_SAMPLER_FILTER_MODE_NEAREST ? 0
                                 : isHost()                                        ? 1e-4
                                                                                   : 0.05;
            for (size_t i = 0; i < points; ++i) {
                const Texel found = valueOf(words[i], model.format),
                            expected = model.sample(desc, coordinates[i]);
                ASSERT_TRUE(isNear(found, expected, model, slack))
                    << nameOf(model) << ", address mode " << desc.addressMode << ", filter "
                    << desc.filterMode << (desc.isNormalized != 0 ? ", normalized" : "") << " at "
                    << testing::PrintToString(std::tuple(coordinates[i], found, expected));
            }
        }
    }
}

TEST_P(Samplers, TakeWholeCoordinatesToTheEdgeOrTheBorder) {
    for (const reference::Image &model : randomImages(true)) {
        const ze_sampler_desc_t desc{.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
                                     .addressMode = random() % 2 == 0
                                                        ? ZE_SAMPLER_ADDRESS_MODE_CLAMP
                                                        : ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER};
        std::ranges::generate(at, [&] { return randomPoint(model, 2); });
        at[0][0] = INT32_MAX;
        at[1][0] = INT32_MIN;
        const ImageHandle image = upload(model);
        const auto sampler = createSampler(desc);
        launch("pick", model, points, ze_image_handle_t{image}, ze_sampler_handle_t{sampler}, at.data(),
               words.data());
        for (size_t i = 0; i < points; ++i) {
            Coordinates near{};
            std::ranges::transform(at[i], near.begin(),
                                   [](int32_t x) { return static_cast<float>(std::clamp(x, -99, 99)); });
            const Texel found = valueOf(words[i], model.format), expected = model.sample(desc, near);
            ASSERT_TRUE(isNear(found, expected, model, 0))
                << nameOf(model) << ", address mode " << desc.addressMode << " at "
                << testing::PrintToString(std::tuple(at[i], found, expected));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Images, Samplers, testing::ValuesIn(allTypes.begin(), allTypes.end() - 1));

using ImageKernels = ImageTest;

TEST_F(ImageKernels, TakeConstantSamplersAndImagesThroughCalls) {
    reference::Image model(ZE_IMAGE_TYPE_2D, {2, 2, 1},
                           formatOf(ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_FLOAT));
    reference::Image other(ZE_IMAGE_TYPE_2D, {2, 2, 1},
                           formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_FLOAT));
    model.randomize(random);
    other.randomize(random);
    const ImageHandle first = upload(model), second = upload(other);
    const auto out = share<Words>(3);
    run(zello::createKernel(kernelsFor(model.type), "constants", ze_image_handle_t{first},
                            ze_image_handle_t{second}, out.data()),
        1);
    EXPECT_EQ(valueOf(out[0], model.format), model.read({0, 0}));
    EXPECT_EQ(valueOf(out[1], model.format), (Texel{0, 0, 0, 1}));
    EXPECT_EQ(valueOf(out[2], model.format), other.read({1, 0}));
}

TEST_F(ImageKernels, KeepAnImageThatIsDestroyedBeforeTheyRun) {
    const reference::Image model(ZE_IMAGE_TYPE_2D, {8, 4, 1},
                                 formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UINT));
    const auto out = share<uint8_t>(model.bytes.size());
    auto list = createList(Group::Compute);
    {
        const ImageHandle image = upload(model);
        const auto kernel =
            zello::createKernel(kernelsFor(model.type), "increment", ze_image_handle_t{image});
        CHECK(zeKernelSetGroupSize(kernel, 8, 2, 1));
        const ze_group_count_t groups{1, 2, 1};
        for (int round = 0; round < 3; ++round) {
            CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
            CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
        }
        CHECK(zeCommandListAppendImageCopyToMemory(list, out.data(), image, nullptr, nullptr, 0, nullptr));
    }
    const ImageHandle successor = upload(randomImage(model.type, model.format));
    CHECK(zeCommandListClose(list));
    const auto queue = createQueue(Group::Compute, synchronous);
    for (const int expected : {3, 6, 9}) {
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
        EXPECT_THAT(copyOf(out), testing::Each(expected));
    }
}

TEST_F(ImageKernels, RefuseWhatIsNoImageOfTheirType) {
    const auto format = formatOf(ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_UINT);
    const auto kernel = zello::createKernel(kernelsFor(ZE_IMAGE_TYPE_2D), "sample_ui");
    ImageHandle volume = upload(randomImage(ZE_IMAGE_TYPE_3D, format));
    EXPECT_EQ(zeKernelSetArgumentValue(kernel, 0, sizeof(void *), volume.address()),
              ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_THAT(lastError(), testing::HasSubstr("is a 2D image, and the image is a 3D image"));
    if (const auto model =
            randomImage(ZE_IMAGE_TYPE_2D, formatOf(ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_UNORM));
        filtersOf(model) != 0) {
        EXPECT_EQ(zeKernelSetArgumentValue(kernel, 0, sizeof(void *), upload(model).address()),
                  ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
    }
    EXPECT_NE(zeKernelSetArgumentValue(kernel, 1, sizeof(void *), volume.address()), ZE_RESULT_SUCCESS);
    EXPECT_EQ(zeKernelSetArgumentValue(kernel, 0, sizeof(void *), nullptr),
              ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
}

} // namespace
