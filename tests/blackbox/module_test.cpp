#include "device_test.h"

#include <random>

namespace {

using testing::HasSubstr;

class Module : public DeviceTest {
protected:
    struct Build {
        ze_result_t result;
        std::string log;
    };

    Build build(std::string_view spirv, const char *flags = nullptr,
                ze_module_format_t format = ZE_MODULE_FORMAT_IL_SPIRV) {
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = format,
                                    .inputSize = spirv.size(),
                                    .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data()),
                                    .pBuildFlags = flags};
        zello::Owned built(zeModuleDestroy);
        zello::Owned log(zeModuleBuildLogDestroy);
        const ze_result_t result = zeModuleCreate(context, device, &desc, built.address(), log.address());
        size_t size = 0;
        CHECK(zeModuleBuildLogGetString(log, &size, nullptr));
        std::vector<char> text(size);
        CHECK(zeModuleBuildLogGetString(log, &size, text.data()));
        return {result, text.data()};
    }

    void expectKernelsStillRun() {
        const auto values = share<int>(1);
        run(zello::createKernel(module("basic"), "add", values.data(), 2), 1);
        EXPECT_EQ(values[0], 2);
    }

    const std::string sample = zello::readSpirv("samples");
};

TEST_F(Module, ListsItsKernelsAndNamesAMissingOne) {
    const auto names = zello::enumerate(zeModuleGetKernelNames, module("samples"));
    EXPECT_THAT(std::vector<std::string>(names.begin(), names.end()),
                testing::UnorderedElementsAre("scale_and_add", "collatz", "diffuse"));
    const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "no\x1b[2Jsuch{}"};
    ze_kernel_handle_t kernel = nullptr;
    EXPECT_REFUSED(zeKernelCreate(module("samples"), &desc, &kernel), INVALID_KERNEL_NAME,
                   R"("no\x1b[2Jsuch{}")");
}

TEST_F(Module, BuildsWithTheFlagsThatSyclPasses) {
    for (const char *flags : {"", " -ze-opt-level=2", "-g  -ze-opt-disable"})
        EXPECT_EQ(build(sample, flags).result, ZE_RESULT_SUCCESS) << flags;
}

TEST_F(Module, NamesAMistypedFlagInTheLog) {
    const Build built = build(sample, "-nadir-onelane");
    EXPECT_EQ(built.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    EXPECT_THAT(built.log, HasSubstr("\"-nadir-onelane\""));
}

TEST_F(Module, RefusesSpirvThatIsCutAnywhere) {
    for (size_t size = 1; size < sample.size(); ++size) {
        const Build built = build(std::string_view(sample).substr(0, size));
        ASSERT_EQ(built.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE) << size;
        ASSERT_THAT(built.log, HasSubstr("invalid SPIR-V")) << size;
    }
    expectKernelsStillRun();
}

TEST_F(Module, SurvivesFlippedBits) {
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 40; ++round) {
        std::string damaged = sample;
        char &byte = damaged[random() % damaged.size()];
        byte = static_cast<char>(byte ^ (1 << random() % 8));
        // Some bits are only a name's, or a constant's.
        if (const Build built = build(damaged); built.result != ZE_RESULT_SUCCESS) {
            EXPECT_EQ(built.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
            EXPECT_NE(built.log, "");
            ++refused;
        }
    }
    EXPECT_GT(refused, 10);
    expectKernelsStillRun();
}

TEST_F(Module, RefusesWhatIsNoModule) {
    EXPECT_THAT(build("kernel void source_text(void) {}").log, HasSubstr("magic number"));
    EXPECT_EQ(build("not a native binary", nullptr, ZE_MODULE_FORMAT_NATIVE).result,
              ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
    ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC, .inputSize = 4};
    ze_module_handle_t built = nullptr;
    EXPECT_REFUSED(zeModuleCreate(context, device, &desc, &built, nullptr), INVALID_NULL_POINTER,
                   "pInputModule");
    desc.pInputModule = reinterpret_cast<const uint8_t *>(sample.data());
    for (const size_t size : {size_t{0}, SIZE_MAX}) {
        desc.inputSize = size;
        EXPECT_REFUSED(zeModuleCreate(context, device, &desc, &built, nullptr), INVALID_SIZE,
                       std::to_string(size));
    }
}

} // namespace
