// What the host device lacks on Windows.

#include "card_test.h"

namespace {

using Host = DeviceTest;

TEST_F(Host, SaysInTheBuildLogThatItRunsNoKernels) {
    const std::array<uint32_t, 5> spirv{0x07230203, 0x10000, 0, 1, 0};
    const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                .inputSize = sizeof spirv,
                                .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data())};
    ze_module_handle_t built = nullptr;
    zello::Owned log(zeModuleBuildLogDestroy);
    EXPECT_EQ(zeModuleCreate(context, device, &desc, &built, log.address()),
              ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
    std::array<char, 256> words{};
    size_t size = words.size();
    CHECK(zeModuleBuildLogGetString(log, &size, words.data()));
    EXPECT_THAT(words.data(), testing::HasSubstr("no kernels on Windows"));
}

TEST_F(Host, SharesNothingWithOtherProcesses) {
    EXPECT_EQ(ask(zeDriverGetIpcProperties, driver).flags, 0);
    ze_ipc_mem_handle_t handle{};
    const auto memory = allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    EXPECT_REFUSED(zeMemGetIpcHandle(context, memory.get(), &handle), UNSUPPORTED_FEATURE, "Windows");
}

} // namespace
