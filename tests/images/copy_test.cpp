// Images without kernels: their creation, copies and views.

#include "image_test.h"

namespace {

using testing::HasSubstr;

ze_image_region_t regionOf(const Extent &origin, const Extent &size) {
    return {origin[0], origin[1], origin[2], size[0], size[1], size[2]};
}

/// Calls `visit` with the offsets of a box's rows in the image, and their numbers in the box.
template <class Visit>
void forEachRow(const reference::Image &model, const Extent &origin, const Extent &size, Visit visit) {
    for (size_t z = 0; z < size[2]; ++z)
        for (size_t y = 0; y < size[1]; ++y)
            visit((((origin[2] + z) * model.size[1] + origin[1] + y) * model.size[0] + origin[0]) *
                      model.format.bytes(),
                  y, z);
}

class ImageCopies : public ImageTest {
protected:
    Extent randomOrigin(const Extent &within, const Extent &size) {
        Extent origin{};
        for (size_t d = 0; d < 3; ++d)
            origin[d] = random() % (within[d] - size[d] + 1);
        return origin;
    }

    ze_result_t creating(const ze_image_desc_t &desc) const {
        ImageHandle image(zeImageDestroy);
        return zeImageCreate(context, device, &desc, image.address());
    }

    ze_result_t viewing(const ze_image_desc_t &desc, ze_image_handle_t image) const {
        ImageHandle view(zeImageDestroy);
        return zeImageViewCreateExt(context, device, &desc, image, view.address());
    }

    const reference::Format rgba = formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UINT);
    const reference::Format gray = formatOf(ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_UINT);
};

TEST_F(ImageCopies, MoveRegionsBetweenImagesAndPitchedMemory) {
    const std::array lists{createImmediateList(Group::Compute, synchronous),
                           createImmediateList(Group::CopyOnly, synchronous)};
    const auto onDevice = allocate<uint8_t>(ZE_MEMORY_TYPE_DEVICE, 1 << 17);
    for (const reference::Format &format : reference::allFormats()) {
        const ze_image_type_t type = allTypes[random() % allTypes.size()];
        const reference::Image from = randomImage(type, format);
        reference::Image to = randomImage(type, format);
        if (filtersOf(from) == 0)
            continue;
        SCOPED_TRACE(format.name() + ", type " + std::to_string(type));
        ze_command_list_handle_t list = lists[random() % 2];
        const ImageHandle source = upload(from), target = upload(to);
        Extent size{};
        for (size_t d = 0; d < 3; ++d)
            size[d] = 1 + random() % std::min(from.size[d], to.size[d]);
        const Extent start = randomOrigin(from.size, size);
        const ze_image_region_t read = regionOf(start, size);
        const uint32_t rowBytes = size[0] * format.bytes(), rowPitch = rowBytes + random() % 5;
        const uint32_t slicePitch =
            type == ZE_IMAGE_TYPE_1DARRAY ? rowPitch : rowPitch * (size[1] + random() % 2);

        std::vector<uint8_t> memory(size_t{rowPitch} * (size[1] + 1) * size[2], 7), expected = memory;
        CHECK(zeCommandListAppendImageCopyToMemoryExt(list, memory.data(), source, &read, rowPitch,
                                                      slicePitch, nullptr, 0, nullptr));
        forEachRow(from, start, size, [&](size_t at, size_t y, size_t z) {
            std::copy_n(&from.bytes[at], rowBytes, &expected[z * slicePitch + y * rowPitch]);
        });
        ASSERT_EQ(memory, expected);

        for (const bool isDirect : {true, false}) {
            const Extent end = randomOrigin(to.size, size);
            const ze_image_region_t written = regionOf(end, size);
            if (isDirect) {
                CHECK(zeCommandListAppendImageCopyRegion(list, target, source, &written, &read, nullptr, 0,
                                                         nullptr));
            } else {
                CHECK(zeCommandListAppendMemoryCopy(list, onDevice.get(), memory.data(), memory.size(),
                                                    nullptr, 0, nullptr));
                CHECK(zeCommandListAppendImageCopyFromMemoryExt(list, target, onDevice.get(), &written,
                                                                rowPitch, slicePitch, nullptr, 0, nullptr));
            }
            forEachRow(to, end, size, [&](size_t at, size_t y, size_t z) {
                std::copy_n(&memory[z * slicePitch + y * rowPitch], rowBytes, &to.bytes[at]);
            });
            ASSERT_EQ(download(target, to.bytes.size()), to.bytes);
        }
    }
}

TEST_F(ImageCopies, ThatDoNotFitWriteNothing) {
    reference::Image model(ZE_IMAGE_TYPE_2D, {8, 4, 1}, rgba);
    model.randomize(random);
    const ImageHandle image = upload(model), smaller = upload({model.type, {8, 3, 1}, rgba});
    const ImageHandle narrower = upload({model.type, model.size, gray});
    const auto memory = allocate<uint8_t>(ZE_MEMORY_TYPE_HOST, model.bytes.size() - 1);
    const auto fromMemory = [&](const ze_image_region_t &region, uint32_t pitch) {
        return zeCommandListAppendImageCopyFromMemoryExt(direct, image, memory.get(), &region, pitch, 0,
                                                         nullptr, 0, nullptr);
    };
    EXPECT_EQ(fromMemory({7, 0, 0, 2, 1, 1}, 0), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_THAT(lastError(), HasSubstr("does not lie within the image's 8 x 4 x 1"));
    EXPECT_EQ(fromMemory({UINT32_MAX, 0, 0, 2, 1, 1}, 0), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(fromMemory({0, 0, 0, 8, 4, 1}, 0), ZE_RESULT_ERROR_INVALID_SIZE);
    EXPECT_EQ(fromMemory({0, 0, 0, 4, 2, 1}, 15), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(zeCommandListAppendImageCopy(direct, image, smaller, nullptr, 0, nullptr),
              ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(zeCommandListAppendImageCopy(direct, image, narrower, nullptr, 0, nullptr),
              ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_THAT(lastError(), HasSubstr("8 UINT and of 8_8_8_8 UINT differ in size"));
    const ze_image_region_t left{0, 0, 0, 4, 2, 1}, right{3, 1, 0, 4, 2, 1};
    EXPECT_EQ(zeCommandListAppendImageCopyRegion(direct, image, image, &left, &right, nullptr, 0, nullptr),
              ZE_RESULT_ERROR_OVERLAPPING_REGIONS);
    EXPECT_EQ(download(image, model.bytes.size()), model.bytes);
}

TEST_F(ImageCopies, TakeTheRegionsThatIntelsDriverTakes) {
    reference::Image model(ZE_IMAGE_TYPE_2D, {3, 2, 1}, gray);
    model.bytes = {1, 2, 3, 4, 5, 6};
    std::vector<uint8_t> found(8);
    const ze_image_region_t anyZ{1, 1, 1, 2, 1, 1};
    CHECK(zeCommandListAppendImageCopyToMemory(direct, found.data(), upload(model), &anyZ, nullptr, 0,
                                               nullptr));
    EXPECT_THAT(found, testing::ElementsAre(5, 6, 0, 0, 0, 0, 0, 0));
    const ze_copy_region_t rows{0, 0, 0, 3, 2, 1}, pitches{0, 0, 0, 4, 2, 1};
    CHECK(zeCommandListAppendMemoryCopyRegion(direct, found.data(), &pitches, 4, 0, model.bytes.data(), &rows,
                                              3, 0, nullptr, 0, nullptr));
    EXPECT_THAT(found, testing::ElementsAre(1, 2, 3, 0, 4, 5, 6, 0));
}

using ImageCreation = ImageCopies;

TEST_F(ImageCreation, RefusesWhatTheDeviceLacks) {
    const ze_image_desc_t plain = describe({ZE_IMAGE_TYPE_2D, {8, 4, 1}, gray});
    ze_image_desc_t desc = plain;
    desc.format.type = ZE_IMAGE_FORMAT_TYPE_FLOAT;
    EXPECT_EQ(creating(desc), ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
    EXPECT_THAT(lastError(), HasSubstr("8 FLOAT"));
    ze_image_format_support_ext_properties_t support{
        .stype = ZE_STRUCTURE_TYPE_IMAGE_FORMAT_SUPPORT_EXT_PROPERTIES, .supported = 1};
    ze_image_properties_t properties{.stype = ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES, .pNext = &support};
    CHECK(zeImageGetProperties(device, &desc, &properties));
    EXPECT_EQ(support.supported, 0);
    for (const uint64_t width :
         {uint64_t{0}, limits().maxImageDims2D + uint64_t{1}, (uint64_t{1} << 32) + 8}) {
        desc = plain;
        desc.width = width;
        EXPECT_EQ(creating(desc), ZE_RESULT_ERROR_UNSUPPORTED_SIZE) << width;
    }
    desc.width = limits().maxImageDims2D;
    EXPECT_EQ(creating(desc), ZE_RESULT_SUCCESS);
    desc.miplevels = 2;
    EXPECT_EQ(creating(desc), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

TEST_F(ImageCreation, OverAPitchedAllocationSharesItsBytes) {
    reference::Image model(ZE_IMAGE_TYPE_2D, {21, 5, 1}, rgba);
    model.randomize(random);
    size_t pitch = 0;
    CHECK(DRIVER_FUNCTION(driver, zeMemGetPitchFor2dImage)(context, device, 21, 5, 4, &pitch));
    const ze_device_mem_alloc_desc_t onDevice{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void *memory = nullptr;
    CHECK(zeMemAllocDevice(context, &onDevice, 5 * pitch, 0, device, &memory));
    const ze_image_pitched_exp_desc_t pitched{.stype = ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC,
                                              .ptr = memory};
    EXPECT_EQ(creating(describe({model.type, {21, 6, 1}, rgba}, &pitched)), ZE_RESULT_ERROR_INVALID_SIZE);
    const ImageHandle image = upload(model, &pitched);
    std::vector<uint8_t> bytes(5 * pitch);
    CHECK(zeCommandListAppendMemoryCopy(direct, bytes.data(), memory, bytes.size(), nullptr, 0, nullptr));
    forEachRow(model, {}, model.size, [&](size_t at, size_t y, size_t) {
        EXPECT_TRUE(std::equal(&model.bytes[at], &model.bytes[at] + 84, &bytes[y * pitch])) << y;
    });
    CHECK(zeMemFree(context, memory));
    EXPECT_EQ(download(image, model.bytes.size()), model.bytes);
}

class PitchedImages : public ImageCopies {
protected:
    static constexpr size_t pitch = 1024;

    /// Rows of `pitch` bytes at `memory`.
    ImageHandle placeAt(void *memory, uint32_t rows) const {
        const ze_image_pitched_exp_desc_t pitched{.stype = ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC,
                                                  .ptr = memory};
        return create(describe({ZE_IMAGE_TYPE_2D, {pitch / 4, rows, 1}, rgba}, &pitched));
    }
};

TEST_F(PitchedImages, KeepTheirAllocationForARecordedCopy) {
    auto memory = allocate<uint8_t>(ZE_MEMORY_TYPE_DEVICE, 4 * pitch);
    const ImageHandle image = placeAt(memory.get(), 4);
    const std::vector<uint8_t> sevens(4 * pitch, 7);
    auto list = createList(Group::Compute);
    CHECK(zeCommandListAppendImageCopyFromMemory(list, image, sevens.data(), nullptr, nullptr, 0, nullptr));
    CHECK(zeCommandListClose(list));
    memory.reset();
    CHECK(zeCommandQueueExecuteCommandLists(createQueue(Group::Compute, synchronous), 1, list.address(),
                                            nullptr));
    EXPECT_EQ(download(image, sevens.size()), sevens);
}

TEST_F(PitchedImages, ThatOverlapAreNotCopied) {
    const auto memory = allocate<uint8_t>(ZE_MEMORY_TYPE_DEVICE, 8 * pitch);
    const auto copyTo = [&](size_t row) {
        return zeCommandListAppendImageCopy(direct, placeAt(memory.get() + row * pitch, 4),
                                            placeAt(memory.get(), 4), nullptr, 0, nullptr);
    };
    EXPECT_EQ(copyTo(3), ZE_RESULT_ERROR_OVERLAPPING_REGIONS);
    EXPECT_EQ(copyTo(4), ZE_RESULT_SUCCESS);
}

TEST_F(PitchedImages, AndRegionsAreNotCopiedFromUnmappedPages) {
    size_t page = 0;
    CHECK(zeVirtualMemQueryPageSize(context, device, 1, &page));
    void *start = nullptr;
    CHECK(zeVirtualMemReserve(context, nullptr, page, &start));
    ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page};
    ze_physical_mem_handle_t physical = nullptr;
    CHECK(zePhysicalMemCreate(context, device, &desc, &physical));
    CHECK(zeVirtualMemMap(context, start, page, physical, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    const ImageHandle image = placeAt(start, 2);
    CHECK(zeVirtualMemUnmap(context, start, page));
    std::vector<uint8_t> bytes(2 * pitch);
    EXPECT_REFUSED(
        zeCommandListAppendImageCopyToMemory(direct, bytes.data(), image, nullptr, nullptr, 0, nullptr),
        INVALID_ARGUMENT, "is not mapped for reading");
    const ze_copy_region_t rows{0, 0, 0, pitch, 2, 1};
    EXPECT_REFUSED(zeCommandListAppendMemoryCopyRegion(direct, start, &rows, pitch, 0, bytes.data(), &rows,
                                                       pitch, 0, nullptr, 0, nullptr),
                   INVALID_ARGUMENT, "is not mapped for writing");
}

TEST_F(PitchedImages, GiveWayToTheRowPitchOfACopy) {
    const ze_custom_pitch_exp_desc_t custom{
        .stype = ZE_STRUCTURE_TYPE_CUSTOM_PITCH_EXP_DESC, .rowPitch = pitch, .slicePitch = 8 * pitch};
    const ze_image_desc_t array = describe({ZE_IMAGE_TYPE_1DARRAY, {16, 4, 1}, gray});
    const ImageHandle volume = create(describe({ZE_IMAGE_TYPE_3D, {16, 4, 2}, gray}, &custom));
    const ImageHandle layers = create(describe({array.type, {16, 4, 1}, gray}, &custom));
    const auto bytesSpanned = [&](ze_image_handle_t image, uint32_t rowPitch) {
        std::vector<uint8_t> bytes(32 * pitch, 1);
        CHECK(zeCommandListAppendImageCopyFromMemoryExt(direct, image, bytes.data(), nullptr, 16, 16, nullptr,
                                                        0, nullptr));
        std::ranges::fill(bytes, 0);
        CHECK(zeCommandListAppendImageCopyToMemoryExt(direct, bytes.data(), image, nullptr, rowPitch, 0,
                                                      nullptr, 0, nullptr));
        return bytes.rend() - std::find(bytes.rbegin(), bytes.rend(), 1);
    };
    EXPECT_EQ(bytesSpanned(view(array, volume), 16), 64);
    EXPECT_EQ(bytesSpanned(view(array, volume), 0), 3 * pitch + 16);
    EXPECT_EQ(bytesSpanned(layers, 16), 64);
    EXPECT_EQ(bytesSpanned(layers, 0), 24 * pitch + 16);
}

TEST_F(ImageCreation, ImportsWhatAnotherImageExports) {
    ze_device_external_memory_properties_t external{.stype =
                                                        ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES};
    CHECK(zeDeviceGetExternalMemoryProperties(device, &external));
    const ze_external_memory_type_flags_t type = external.imageExportTypes & -external.imageExportTypes;
    ASSERT_NE(type & external.imageImportTypes, 0);
    const reference::Image model = randomImage(ZE_IMAGE_TYPE_2D, rgba);
    const ze_external_memory_export_desc_t exportable{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC,
                                                      .flags = type};
    const ImageHandle image = upload(model, &exportable);
    ze_external_memory_export_fd_t exported{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD,
                                            .flags = type};
    ze_image_allocation_ext_properties_t properties{
        .stype = ZE_STRUCTURE_TYPE_IMAGE_ALLOCATION_EXT_PROPERTIES, .pNext = &exported};
    CHECK(zeImageGetAllocPropertiesExt(context, image, &properties));
    const ze_external_memory_import_fd_t import{
        .stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, .flags = type, .fd = exported.fd};
    EXPECT_EQ(download(create(describe(model, &import)), model.bytes.size()), model.bytes);
}

using ImageViews = ImageCopies;

TEST_F(ImageViews, ShowTheSameBytesInAnotherFormatAndOutliveTheirImage) {
    reference::Image model = randomImage(ZE_IMAGE_TYPE_2D, rgba);
    std::optional<ImageHandle> image = upload(model);
    model.format = formatOf(ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_UINT);
    ze_image_desc_t desc = describe(model);
    const ImageHandle words = view(desc, *image);
    ++desc.height;
    EXPECT_EQ(viewing(desc, *image), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_THAT(lastError(), HasSubstr("does not fit"));
    image.reset();
    EXPECT_EQ(download(words, model.bytes.size()), model.bytes);
    const auto out = share<std::array<uint32_t, 4>>(1);
    run(zello::createKernel(kernelsFor(model.type), "read_ui", ze_image_handle_t{words},
                            share<reference::Point>(1).data(), out.data()),
        1);
    EXPECT_EQ(out[0][0], model.read({})[0]);
}

TEST_F(ImageViews, ReachEachPlaneOfAFrame) {
    std::array planes{reference::Image(ZE_IMAGE_TYPE_2D, {14, 6, 1}, gray),
                      reference::Image(ZE_IMAGE_TYPE_2D, {7, 3, 1},
                                       formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8, ZE_IMAGE_FORMAT_TYPE_UINT))};
    ze_image_desc_t desc = describe(planes[0]);
    desc.format.layout = ZE_IMAGE_FORMAT_LAYOUT_NV12;
    ImageHandle frame = create(desc);
    const ImageHandle copy = create(desc);
    ze_image_view_planar_ext_desc_t planar{.stype = ZE_STRUCTURE_TYPE_IMAGE_VIEW_PLANAR_EXT_DESC};
    for (planar.planeIndex = 0; planar.planeIndex < 2; ++planar.planeIndex) {
        reference::Image &plane = planes[planar.planeIndex];
        plane.randomize(random);
        CHECK(zeCommandListAppendImageCopyFromMemory(direct, view(describe(plane, &planar), frame),
                                                     plane.bytes.data(), nullptr, nullptr, 0, nullptr));
    }
    EXPECT_EQ(viewing(describe(planes[1], &planar), frame), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    CHECK(zeCommandListAppendImageCopy(direct, copy, frame, nullptr, 0, nullptr));
    for (planar.planeIndex = 0; planar.planeIndex < 2; ++planar.planeIndex) {
        const reference::Image &plane = planes[planar.planeIndex];
        EXPECT_EQ(download(view(describe(plane, &planar), copy), plane.bytes.size()), plane.bytes);
    }
    const auto kernel = zello::createKernel(kernelsFor(ZE_IMAGE_TYPE_2D), "write_f");
    EXPECT_EQ(zeKernelSetArgumentValue(kernel, 0, sizeof(void *), frame.address()),
              ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
}

TEST_F(ImageViews, AreNotNeededToReadAFrameOfYuv) {
    constexpr uint32_t width = 14, height = 6;
    const reference::Format pairs = formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8, ZE_IMAGE_FORMAT_TYPE_UINT);
    reference::Image luma(ZE_IMAGE_TYPE_2D, {width, height, 1}, gray), packed(luma.type, luma.size, pairs);
    reference::Image chroma(luma.type, {width / 2, height / 2, 1}, pairs);
    for (reference::Image *model : {&luma, &chroma, &packed})
        model->randomize(random);
    const auto at = share<reference::Point>(size_t{width} * height);
    for (int32_t i = 0; i < std::ssize(at); ++i)
        at[i] = {i % int{width}, i / int{width}};
    const auto out = share<std::array<float, 4>>(at.size());

    for (const auto layout : {ZE_IMAGE_FORMAT_LAYOUT_NV12, ZE_IMAGE_FORMAT_LAYOUT_UYVY}) {
        const bool isPlanar = layout == ZE_IMAGE_FORMAT_LAYOUT_NV12;
        ze_image_desc_t desc = describe(luma);
        desc.format.layout = layout;
        const ImageHandle frame = create(desc);
        CHECK(zeCommandListAppendImageCopyFromMemory(direct, frame, (isPlanar ? luma : packed).bytes.data(),
                                                     nullptr, nullptr, 0, nullptr));
        const ze_image_view_planar_ext_desc_t second{.stype = ZE_STRUCTURE_TYPE_IMAGE_VIEW_PLANAR_EXT_DESC,
                                                     .planeIndex = 1};
        if (isPlanar)
            CHECK(zeCommandListAppendImageCopyFromMemory(direct, view(describe(chroma, &second), frame),
                                                         chroma.bytes.data(), nullptr, nullptr, 0, nullptr));
        run(zello::createKernel(kernelsFor(luma.type), "read_f", ze_image_handle_t{frame}, at.data(),
                                out.data()),
            at.size());
        for (size_t i = 0; i < at.size(); ++i) {
            const int32_t x = at[i][0], y = at[i][1];
            const reference::Texel uv = chroma.read({x / 2, y / 2});
            const reference::Texel expected =
                isPlanar ? reference::Texel{uv[1], luma.read({x, y})[0], uv[0], 255}
                         : reference::Texel{packed.read({x | 1, y})[0], packed.read({x, y})[1],
                                            packed.read({x & ~1, y})[0], 255};
            for (size_t c = 0; c < 4; ++c)
                ASSERT_NEAR(out[i][c] * 255, expected[c], 0.01)
                    << "layout " << layout << " at " << x << ", " << y;
        }
    }
}

} // namespace
