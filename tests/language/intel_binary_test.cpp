// Binaries that ocloc has made for Intel GPUs, whose code runs on none of the tests' devices.

#include "blackbox/new_process.h"
#include "language_test.h"

namespace {

class IntelBinary : public LanguageTest {
protected:
    static std::string made(const std::string &name) {
        const std::ifstream file(NADIR_ZEBINS "/" + name + ".zebin", std::ios::binary);
        return (std::ostringstream() << file.rdbuf()).str();
    }

    /// As Intel's driver packs the binaries of a program.
    static std::string packageOf(const std::vector<std::string> &units) {
        std::ostringstream archive;
        archive << "!<arch>\n" << std::left;
        const auto add = [&](const std::string &name, const std::string &bytes) {
            archive << std::setw(48) << name + "/" << std::setw(10) << bytes.size() << "`\n"
                    << bytes << (bytes.size() % 2 != 0 ? "\n" : "");
        };
        std::string manifest = "version : \n  major : 1\n  minor : 0\nunits : \n";
        for (size_t unit = 0; unit < units.size(); ++unit) {
            add("pkg.unit." + std::to_string(unit), units[unit]);
            manifest += "  - filename: pkg.unit." + std::to_string(unit) + "\n";
        }
        add("modules.pkg.yml", manifest);
        return archive.str();
    }

    Outcome load(const std::string &binary) const { return build({binary}, ZE_MODULE_FORMAT_NATIVE); }
};

TEST_F(IntelBinary, IsBuiltFromItsSpirvWithItsConstantsAndOptions) {
    for (const char *name : {"single", "archive"}) {
        SCOPED_TRACE(name);
        const Outcome loaded = load(made(name));
        EXPECT_THAT(resultsOf(loaded, 3), testing::ElementsAre(100, 105, 110));
        EXPECT_THAT(loaded.log, testing::HasSubstr("\"-no-fusedCallWA\" is ignored"));
        EXPECT_THAT(loaded.log, testing::Not(testing::ContainsRegex("mad-enable|-DA")));
        EXPECT_THAT(resultsOf(load(nativeBinaryOf(loaded.module)), 2), testing::ElementsAre(100, 105));
    }
}

TEST_F(IntelBinary, WithoutSpirvIsRefusedWithAdvice) {
    for (const std::string &binary : {made("bare"), packageOf({made("library"), made("bare")})}) {
        const Outcome loaded = load(binary);
        EXPECT_EQ(loaded.result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
        EXPECT_THAT(loaded.log, testing::HasSubstr("holds no SPIR-V. Compile it without"));
    }
}

TEST_F(IntelBinary, InAPackageJoinsTheOthers) {
    EXPECT_THAT(resultsOf(load(packageOf({made("library"), made("caller")}))), testing::ElementsAre(42));
}

TEST_F(IntelBinary, IsRefusedWhenCut) {
    const std::string binary = made("single");
    for (size_t size = 1; size < binary.size(); size += 101)
        ASSERT_EQ(load(binary.substr(0, size)).result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) << size;
}

uint32_t ipVersionOfFirstDevice() {
    ze_device_ip_version_ext_t ip{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &ip};
    CHECK(zeDeviceGetProperties(zello::Session().device, &properties));
    return ip.ipVersion;
}

// SYCL gives a binary for one named GPU only to a device that reports that GPU's version.
TEST(IntelBinaryProcess, CanBeAskedForByAnIpVersion) {
    IN_NEW_PROCESS("", setenv("NADIR_BACKENDS", "host", 1); setenv("NADIR_IP_VERSION", "20.1.0", 1);
                   EXPECT_EQ(ipVersionOfFirstDevice(), 0x05004000U));
}

} // namespace
