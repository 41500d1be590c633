#include "language_test.h"

namespace {

using testing::HasSubstr;

class NativeBinary : public LanguageTest {
protected:
    Outcome load(const std::string &binary) const { return build({binary}, ZE_MODULE_FORMAT_NATIVE); }

    void expectStoredModule(const std::string &binary) {
        const Outcome loaded = load(binary);
        ASSERT_EQ(loaded.result, ZE_RESULT_SUCCESS) << loaded.log;
        EXPECT_EQ(readVariable<int>(loaded.module, "base"), 40);
        const auto values = share<int>(20, 2);
        run(zello::createKernel(loaded.module, "add_base", values.data()), values.size());
        EXPECT_THAT(copyOf(values), testing::Each(42));
    }
};

TEST_F(NativeBinary, IsTheModuleAsItWasBuilt) {
    writeVariable(module("stored"), "base", 1);
    const std::string binary = nativeBinaryOf(module("stored"));
    expectStoredModule(binary);
    EXPECT_EQ(nativeBinaryOf(load(binary).module), binary);
}

TEST_F(NativeBinary, OfEveryVersionStillLoads) {
    int found = 0;
    for (const auto &fixture : std::filesystem::directory_iterator(NADIR_FIXTURES)) {
        SCOPED_TRACE(fixture.path());
        expectStoredModule(
            (std::ostringstream() << std::ifstream(fixture.path(), std::ios::binary).rdbuf()).str());
        ++found;
    }
    if (!isHost())
        return;
    const int currentVersion = static_cast<uint8_t>(nativeBinaryOf(module("stored")).at(8));
    EXPECT_EQ(found, currentVersion) << "each version needs a fixture";
}

TEST_F(NativeBinary, KeepsItsBuildFlags) {
    if (!isHost())
        GTEST_SKIP() << "the flag is the host's";
    ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    const Outcome loaded = load(nativeBinaryOf(module("stored", "-nadir-one-lane")));
    CHECK(zeKernelGetProperties(zello::createKernel(loaded.module, "add_base"), &properties));
    EXPECT_EQ(properties.maxSubgroupSize, 1U);
}

TEST_F(NativeBinary, KeepsItsImportsAndJoinsOthers) {
    const Outcome importer = load(nativeBinaryOf(module("importer")));
    const Outcome others =
        build({nativeBinaryOf(module("exporter")), nativeBinaryOf(module("third"))}, ZE_MODULE_FORMAT_NATIVE);
    CHECK(link({importer.module, others.module}).result);
    const auto out = share<int>(3);
    run(zello::createKernel(importer.module, "buy", out.data()), 1);
    EXPECT_THAT(copyOf(out), testing::ElementsAre(20, 105, 100));
}

TEST_F(NativeBinary, IsRefusedWhenCutOrChanged) {
    if (isIntelGpu())
        GTEST_SKIP() << "a zebin has no checksum";
    const std::string binary = nativeBinaryOf(module("stored"));
    for (size_t at = 1; at < binary.size(); at += 1 + at / 50) {
        std::string changed = binary;
        changed[at] ^= 4;
        ASSERT_EQ(load(changed).result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) << at;
        ASSERT_EQ(load(binary.substr(0, at)).result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) << at;
    }
    std::string future = binary;
    future[8] = 99;
    EXPECT_THAT(load(future).log, HasSubstr("version 99"));
}

TEST_F(NativeBinary, IsNeverCutToFitABuffer) {
    std::array<uint8_t, 16> buffer{};
    size_t size = buffer.size();
    EXPECT_REFUSED(zeModuleGetNativeBinary(module("stored"), &size, buffer.data()), INVALID_SIZE, "16 bytes");
}

} // namespace
