// What the tests of images on any device leave out: the ways in which an Intel GPU is given their state.

#include "images/image_test.h"
#include "blackbox/mutable_test.h"

#include <fstream>

namespace {

using testing::ElementsAre;

constexpr int signedInt32 = 0x10D9;

class IntelImages : public ImageTest {
protected:
    /// A row of 32-bit integers.
    ImageHandle row(const std::vector<int> &texels, const void *chain = nullptr) const {
        reference::Image model(ZE_IMAGE_TYPE_2D, {static_cast<uint32_t>(texels.size()), 1, 1}, integers);
        std::memcpy(model.bytes.data(), texels.data(), model.bytes.size());
        return upload(model, chain);
    }

    static ze_sampler_desc_t nearest(ze_sampler_address_mode_t mode) {
        return {.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC, .addressMode = mode};
    }

    static auto look(ze_module_handle_t from, ze_image_handle_t image, ze_sampler_handle_t sampler,
                     int *out) {
        return zello::createKernel(from, "look", image, sampler, out, image, sampler);
    }

    ze_result_t launching(const char *name, ze_image_handle_t image) {
        const ze_group_count_t one{1, 1, 1};
        return zeCommandListAppendLaunchKernel(direct, zello::createKernel(module("images"), name, image),
                                               &one, nullptr, 0, nullptr);
    }

    bool isXeLp() const {
        ze_device_ip_version_ext_t ip{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
        ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &ip};
        CHECK(zeDeviceGetProperties(device, &properties));
        return ip.ipVersion < (12U << 22 | 50U << 14);
    }

    const reference::Format integers = formatOf(ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_SINT);
    const zello::Owned<ze_sampler_handle_t> toEdge = createSampler(nearest(ZE_SAMPLER_ADDRESS_MODE_CLAMP));
};

TEST_F(IntelImages, ReachNativeBinariesInEachAddressingMode) {
    const ImageHandle image = row({5, 6, 7});
    for (const std::string mode : {"default", "bindful"}) {
        const std::ifstream file(ZEBINS "/images_" + mode + ".zebin", std::ios::binary);
        const std::string binary = (std::ostringstream() << file.rdbuf()).str();
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = ZE_MODULE_FORMAT_NATIVE,
                                    .inputSize = binary.size(),
                                    .pInputModule = reinterpret_cast<const uint8_t *>(binary.data())};
        zello::Owned loaded(zeModuleDestroy);
        CHECK(zeModuleCreate(context, device, &desc, loaded.address(), nullptr));
        const auto out = share<int>(4);
        run(look(loaded, image, toEdge, out.data()), 1);
        EXPECT_THAT(copyOf(out), ElementsAre(5, 7, 3, signedInt32)) << mode;
    }
}

TEST_F(IntelImages, AndSamplersAreReplacedInAListThatIsReplayed) {
    constexpr size_t launches = 40, changed = 7;
    const ImageHandle first = row({5, 6, 7}), second = row({8, 9});
    const auto toBorder = createSampler(nearest(ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER));
    const ze_mutable_command_list_exp_desc_t isMutable{.stype =
                                                           ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    const ze_command_list_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .pNext = &isMutable};
    zello::Owned list(zeCommandListDestroy);
    CHECK(zeCommandListCreate(context, device, &desc, list.address()));
    const auto out = share<std::array<int, 4>>(launches);
    const auto kernel = look(module("images"), first, toEdge, nullptr);
    std::array<uint64_t, launches> ids{};
    for (size_t i = 0; i < launches; ++i) {
        const ze_mutable_command_id_exp_desc_t next{.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC};
        const ze_group_count_t one{1, 1, 1};
        const int *results = out[i].data();
        CHECK(zeKernelSetArgumentValue(kernel, 2, sizeof results, static_cast<const void *>(&results)));
        CHECK(zeCommandListGetNextCommandIdExp(list, &next, &ids[i]));
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &one, nullptr, 0, nullptr));
    }
    const auto queue = createQueue(Group::Compute, synchronous);
    std::vector expected(launches, std::array{5, 7, 3, signedInt32});
    for (int round = 0; round < 5; ++round) {
        if (round == 3) {
            CHECK(Updates()
                      .argument(ids[changed], 0, ze_image_handle_t{second})
                      .argument(ids[changed], 1, ze_sampler_handle_t{toBorder})
                      .applyTo(list));
            expected[changed] = {0, 9, 2, signedInt32};
        }
        if (round == 0 || round == 3)
            CHECK(zeCommandListClose(list));
        std::ranges::fill(out, std::array{-1, -1, -1, -1});
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
        ASSERT_EQ(copyOf(out), expected) << round;
    }
}

TEST_F(IntelImages, AreReachedByTheirHandlesFromXeHpgOn) {
    const ze_image_bindless_exp_desc_t plain{.stype = ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC,
                                             .flags = ZE_IMAGE_BINDLESS_EXP_FLAG_BINDLESS};
    if (isXeLp()) {
        EXPECT_ANY_THROW(row({0}, &plain));
        EXPECT_THAT(lastError(), testing::HasSubstr("has no bindless images"));
        return;
    }
    const auto handleOf = [](ze_image_handle_t image) {
        uint64_t handle = 0;
        CHECK(zeImageGetDeviceOffsetExp(image, &handle));
        return handle;
    };
    for (const auto &[mode, expected] : {std::pair(ZE_SAMPLER_ADDRESS_MODE_CLAMP, 5),
                                         std::pair(ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, 0)}) {
        const ze_sampler_desc_t sampler = nearest(mode);
        const ze_image_bindless_exp_desc_t sampled{plain.stype, &sampler,
                                                   plain.flags | ZE_IMAGE_BINDLESS_EXP_FLAG_SAMPLED_IMAGE};
        const ImageHandle source = row({5, 6}, &sampled), target = row({1, 2}, &plain);
        const auto out = share<int>(1);
        run(zello::createKernel(module("handles"), "handles", handleOf(source), handleOf(target), out.data()),
            1);
        EXPECT_THAT(download(target, 8), ElementsAre(expected, 0, 0, 0, 2, 0, 0, 0));
        // SPIR-V counts the types from 0.
        EXPECT_EQ(out[0], signedInt32 - 0x10D0);
    }
}

TEST_F(IntelImages, OfOneLayerAreStillArrays) {
    const ImageHandle image = upload({ZE_IMAGE_TYPE_2DARRAY, {2, 2, 1}, integers});
    const auto out = share<int>(1);
    run(zello::createKernel(module("images"), "count_layers", ze_image_handle_t{image}, out.data()), 1);
    EXPECT_EQ(out[0], 1);
}

TEST_F(IntelImages, KeepAChannelThatNoComponentOfAWriteSelects) {
    reference::Image model(ZE_IMAGE_TYPE_2D, {1, 1, 1},
                           formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM));
    model.format.given.x = ZE_IMAGE_FORMAT_SWIZZLE_G;
    model.bytes = {1, 2, 3, 4};
    const ImageHandle image = upload(model);
    CHECK(launching("paint", image));
    EXPECT_THAT(download(image, 4), ElementsAre(1, 255, 0, 0));
}

TEST_F(IntelImages, ThatTheDataPortCannotHandleAreRefused) {
    reference::Format srgb = formatOf(ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM);
    srgb.isSrgb = true;
    EXPECT_REFUSED(launching("paint", upload({ZE_IMAGE_TYPE_2D, {1, 1, 1}, srgb})), UNSUPPORTED_IMAGE_FORMAT,
                   "cannot write");
    const ImageHandle packed = upload(
        {ZE_IMAGE_TYPE_2D, {1, 1, 1}, formatOf(ZE_IMAGE_FORMAT_LAYOUT_5_6_5, ZE_IMAGE_FORMAT_TYPE_UNORM)});
    EXPECT_REFUSED(launching("invert", packed), UNSUPPORTED_IMAGE_FORMAT, "read_write");
    CHECK(launching("paint", packed));
}

} // namespace
