// The host compiles a large launch for its formats and its sampler, and moves rows of texels as vectors.
// The launches of the other tests are too small for that.

#include "image_test.h"
#include "support/driver_function.h"

#include <cmath>

namespace {

class HostImageForms : public ImageTest {
protected:
    static constexpr uint32_t columns = 64, rows = 16;
    /// Of the kernels' coordinates.
    static constexpr int32_t first = -3;

    void SetUp() override {
        ImageTest::SetUp();
        skipIf(!isHost(), "only the host has such forms");
    }

    static void expectTexel(const Words &words, const reference::Texel &expected,
                            const reference::Format &format) {
        EXPECT_THAT(valueOf(words, format), testing::Pointwise(testing::DoubleNear(1e-4), expected));
    }

    void check(ze_module_handle_t kernels, const reference::Format &format, ze_sampler_address_mode_t mode,
               const void *chain = nullptr) {
        SCOPED_TRACE(format.name() + ", address mode " + std::to_string(mode));
        // Each row has vectors at both of its edges, and one between them.
        reference::Image model(ZE_IMAGE_TYPE_2D, {53, 11, 1}, format), copy = model;
        model.randomize(random);
        const ze_sampler_desc_t desc{
            ZE_STRUCTURE_TYPE_SAMPLER_DESC, nullptr, mode,
            format.isInteger() ? ZE_SAMPLER_FILTER_MODE_NEAREST : ZE_SAMPLER_FILTER_MODE_LINEAR, 1};
        for (std::array<float, 2> &point : points)
            for (size_t d = 0; d < 2; ++d)
                point[d] = (static_cast<float>(random() % (size_t{3} * model.size[d])) + 0.25F) /
                               static_cast<float>(model.size[d]) -
                           1;
        // These are outside the image in every way. What they give is not defined.
        points[0] = {NAN, INFINITY};
        points[1] = {-1e30F, 1e30F};

        const ImageHandle from = upload(model, chain), to = upload(copy);
        const auto sampler = createSampler(desc);
        const std::string name = std::string("pass_") + format.suffix();
        run(zello::createKernel(kernels, name.c_str(), ze_image_handle_t{from}, ze_image_handle_t{to},
                                ze_sampler_handle_t{sampler}, points.data(), out.data()),
            {32, 2, 1}, {columns / 32, rows / 2, 1});
        copy.bytes = download(to, copy.bytes.size());
        for (size_t i = 2; i < points.size() && !HasFailure(); ++i) {
            const reference::Point at{first + static_cast<int32_t>(i % columns),
                                      first + static_cast<int32_t>(i / columns)};
            expectTexel(out[2 * i], model.read(at), format);
            expectTexel(out[2 * i + 1], model.sample(desc, {points[i][0], points[i][1]}), format);
            EXPECT_EQ(copy.read(at), model.read(at));
            EXPECT_FALSE(HasFailure()) << "work-item " << i;
        }
    }

    void checkSums(ze_image_handle_t image, const reference::Image &model, size_t items) {
        const ze_sampler_desc_t desc{ZE_STRUCTURE_TYPE_SAMPLER_DESC, nullptr, ZE_SAMPLER_ADDRESS_MODE_CLAMP,
                                     ZE_SAMPLER_FILTER_MODE_LINEAR, 0};
        const auto sampler = createSampler(desc);
        run(zello::createKernel(module("images/rows"), "sum_nine", image, ze_sampler_handle_t{sampler},
                                out.data()),
            items);
        for (size_t x = 0; x < items; ++x) {
            reference::Texel sum{};
            for (int y = 0; y < 9; ++y)
                std::ranges::transform(
                    sum, model.sample(desc, {static_cast<float>(x) + 0.25F, static_cast<float>(y) + 0.75F}),
                    sum.begin(), std::plus());
            expectTexel(out[x], sum, model.format);
        }
    }

    const std::span<std::array<float, 2>> points = share<std::array<float, 2>>(size_t{columns} * rows);
    const std::span<Words> out = share<Words>(2 * points.size());
};

TEST_F(HostImageForms, AgreeWithTheReferenceInEveryFormat) {
    unsigned mode = 0;
    for (reference::Format format : reference::allFormats()) {
        if (random() % 2 == 0 && format.bits[2] != 0)
            std::swap(format.given.x, format.given.z);
        // Kernels do not take 32 bits of fixed point.
        if (format.bits[0] == 32 && !format.isInteger() && format.given.type != ZE_IMAGE_FORMAT_TYPE_FLOAT)
            continue;
        // A new module has room for new forms.
        check(createModule("images/rows"), format, static_cast<ze_sampler_address_mode_t>(1 + mode++ % 4));
    }
}

TEST_F(HostImageForms, TakeTexelsThatLieAcrossWords) {
    const ze_image_pitched_exp_desc_t odd{.stype = ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC,
                                          .ptr = &share<uint8_t>(1 << 16)[1]};
    for (const auto layout : {ZE_IMAGE_FORMAT_LAYOUT_16, ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16})
        check(module("images/rows"), formatOf(layout, ZE_IMAGE_FORMAT_TYPE_UNORM),
              ZE_SAMPLER_ADDRESS_MODE_CLAMP, &odd);
}

TEST_F(HostImageForms, AreFarShorterThanTheGeneralCode) {
    const reference::Image model =
        randomImage(ZE_IMAGE_TYPE_2D, formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_SINT));
    const ze_image_bindless_exp_desc_t bindless{.stype = ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC,
                                                .flags = ZE_IMAGE_BINDLESS_EXP_FLAG_BINDLESS};
    const ImageHandle image = upload(model, &bindless);
    uint64_t number = 0;
    CHECK(zeImageGetDeviceOffsetExp(image, &number));
    const auto kernel = zello::createKernel(module("images/bindless"), "negate", number, number);
    const auto bytesOfCodeFor = [&](uint32_t groups) {
        run(kernel, {columns, 1, 1}, {groups, 1, 1});
        size_t bytes = 0;
        CHECK(FROM_DRIVER(zeKernelGetBinaryExp)(kernel, &bytes, nullptr));
        return bytes;
    };
    const size_t general = bytesOfCodeFor(1);
    EXPECT_LT(bytesOfCodeFor(rows), general / 2);
}

TEST_F(HostImageForms, StayRightBeyondTheirLimit) {
    // These are 20 forms of one kernel.
    for (const auto layout :
         {ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_LAYOUT_16, ZE_IMAGE_FORMAT_LAYOUT_5_6_5,
          ZE_IMAGE_FORMAT_LAYOUT_8_8_8, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8})
        for (unsigned mode = ZE_SAMPLER_ADDRESS_MODE_REPEAT; mode <= ZE_SAMPLER_ADDRESS_MODE_MIRROR; ++mode)
            check(module("images/rows"), formatOf(layout, ZE_IMAGE_FORMAT_TYPE_UNORM),
                  static_cast<ze_sampler_address_mode_t>(mode));
}

TEST_F(HostImageForms, ShareTheGeneralCodeOfManyReads) {
    reference::Image model(ZE_IMAGE_TYPE_2D, {53, 7, 1},
                           formatOf(ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_TYPE_SNORM));
    model.randomize(random);
    checkSums(upload(model), model, columns);
}

TEST_F(HostImageForms, KeepEveryPatternOfTheShortFloatsThroughACopy) {
    reference::Image model(ZE_IMAGE_TYPE_2D, {53, 11, 1},
                           formatOf(ZE_IMAGE_FORMAT_LAYOUT_11_11_10, ZE_IMAGE_FORMAT_TYPE_FLOAT));
    const ImageHandle to = upload(model);
    // One channel in 32 is a NaN.
    std::ranges::generate(model.bytes, random);
    const ImageHandle from = upload(model);
    const auto sampler = createSampler({.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC});
    run(zello::createKernel(module("images/rows"), "pass_f", ze_image_handle_t{from}, ze_image_handle_t{to},
                            ze_sampler_handle_t{sampler}, points.data(), out.data()),
        {32, 2, 1}, {columns / 32, rows / 2, 1});
    EXPECT_EQ(download(to, model.bytes.size()), model.bytes);
}

TEST_F(HostImageForms, FilterAFrameOfYuv) {
    const auto shorts = [](ze_image_format_layout_t layout) {
        return formatOf(layout, ZE_IMAGE_FORMAT_TYPE_UNORM);
    };
    reference::Image luma(ZE_IMAGE_TYPE_2D, {54, 7, 1}, shorts(ZE_IMAGE_FORMAT_LAYOUT_16));
    reference::Image chroma(ZE_IMAGE_TYPE_2D, {27, 4, 1}, shorts(ZE_IMAGE_FORMAT_LAYOUT_16_16));
    luma.randomize(random);
    chroma.randomize(random);
    ze_image_desc_t desc = describe(luma);
    desc.format.layout = ZE_IMAGE_FORMAT_LAYOUT_P016;
    const ImageHandle frame = create(desc);
    for (uint32_t index = 0; index < 2; ++index) {
        const ze_image_view_planar_ext_desc_t plane{.stype = ZE_STRUCTURE_TYPE_IMAGE_VIEW_PLANAR_EXT_DESC,
                                                    .planeIndex = index};
        const reference::Image &model = index == 0 ? luma : chroma;
        CHECK(zeCommandListAppendImageCopyFromMemory(direct, view(describe(model, &plane), frame),
                                                     model.bytes.data(), nullptr, nullptr, 0, nullptr));
    }
    reference::Image whole(luma.type, luma.size, shorts(ZE_IMAGE_FORMAT_LAYOUT_16_16_16));
    for (size_t pixel = 0; pixel < luma.bytes.size() / 2; ++pixel) {
        const uint8_t *pair = &chroma.bytes[4 * (pixel / 54 / 2 * 27 + pixel % 54 / 2)];
        std::copy_n(pair + 2, 2, &whole.bytes[6 * pixel]);
        std::copy_n(&luma.bytes[2 * pixel], 2, &whole.bytes[6 * pixel + 2]);
        std::copy_n(pair, 2, &whole.bytes[6 * pixel + 4]);
    }
    checkSums(frame, whole, out.size());
}

} // namespace
