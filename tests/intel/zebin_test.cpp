#include "program_test.h"

#include <random>

namespace {

using testing::HasSubstr;

class Zebin : public ProgramTest {
protected:
    static std::string made(const std::string &name) { return contentsOf(ZEBINS "/" + name + ".zebin"); }

    /// This GPU's part of an archive.
    std::string own(const std::string &name) const { return nativeBinaryOf(load(made(name)).module); }

    void expectRefused(const std::string &binary, const std::string &words) const {
        const Outcome outcome = load(binary);
        EXPECT_EQ(outcome.result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) << words;
        EXPECT_THAT(outcome.log, HasSubstr(words));
    }

    /// `after` is padded to the length of `before`.
    static std::string edited(std::string binary, const std::string &before, std::string after) {
        after.resize(before.size(), ' ');
        return binary.replace(binary.find(before), before.size(), after);
    }
};

TEST_F(Zebin, ThatWasStoredStillRuns) {
    expectScales(load(contentsOf(FIXTURES "/buffers-1.73.zebin")));
    EXPECT_THAT(calls(), testing::IsEmpty());
}

TEST_F(Zebin, RunsInEveryAddressingMode) {
    for (const char *name : {"default", "bindful", "bindless"}) {
        SCOPED_TRACE(name);
        expectScales(load(made(name)));
    }
    EXPECT_THAT(calls(), testing::IsEmpty());
}

TEST_F(Zebin, ForAnotherGpuIsCompiledAgainFromItsSpirv) {
    const Outcome outcome = load(made("foreign"));
    expectScales(outcome);
    EXPECT_THAT(outcome.log, HasSubstr("compiled again"));
}

TEST_F(Zebin, ForAnotherGpuIsOtherwiseRefusedNamingBoth) {
    ze_device_ip_version_ext_t ip{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &ip};
    CHECK(zeDeviceGetProperties(device, &properties));
    expectRefused(made("foreign_alone"), "(12.0.0), and this GPU is");
    expectRefused(made("foreign_alone"),
                  "(" + std::to_string(ip.ipVersion >> 22) + "." + std::to_string(ip.ipVersion >> 14 & 0xff));
    remove(script());
    expectRefused(made("foreign"), "Install");
}

TEST_F(Zebin, ThatAsksForWhatIsLackingIsRefusedByName) {
    const std::string binary = own("default");
    const std::string flag = "has_no_stateless_write: true";
    expectRefused(edited(binary, flag, "has_rtcalls: true"), "kernel \"scale\" uses ray tracing");
    expectRefused(edited(binary, "addrspace:       global", "addrspace: image"), "uses images of type");
    expectRefused(edited(binary, "enqueued_local_size", "something_new"), "\"something_new\"");
}

TEST_F(Zebin, WithImpossibleNumbersIsRefused) {
    const std::string binary = own("default");
    expectRefused(edited(binary, "offset:          0", "offset: 4294967295"), "offset is \"4294967295\"");
    expectRefused(edited(binary, "size:            12", "size: -1"), "size is \"-1\"");
    expectRefused(edited(binary, "arg_index:       0", "arg_index: 9999999"), "arg_index");
    expectRefused(edited(binary, "simd_size:       32", "simd_size: 0"), "0 lanes");
    expectRefused(edited(binary, "name:            scale", "name: other"), "\"other\" has no code");
    expectRefused(edited(binary, "subgroup_independent_forward_progress: true", "a: " + std::string(40, '[')),
                  ".ze_info, line");
}

TEST_F(Zebin, IsRefusedWhenCutAnywhere) {
    const std::string binary = own("default");
    for (size_t size = 1; size < binary.size(); size += 7) {
        const Outcome outcome = load(binary.substr(0, size));
        ASSERT_EQ(outcome.result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) << size;
        ASSERT_THAT(outcome.log, HasSubstr("invalid zebin")) << size;
    }
}

TEST_F(Zebin, SurvivesDamage) {
    remove(script());
    std::mt19937 random(1);
    int refused = 0;
    for (const std::string &binary : {own("default"), own("bindful"), made("bindless")}) {
        for (int round = 0; round < 1000; ++round) {
            std::string damaged = binary;
            for (auto changes = 1 + random() % 4; changes > 0; --changes) {
                constexpr std::string_view extremes("\0\x7f\xff"
                                                    "9",
                                                    4);
                char &byte = damaged[random() % damaged.size()];
                byte =
                    random() % 2 == 0 ? extremes[random() % 4] : static_cast<char>(byte ^ 1 << random() % 8);
            }
            // Gigabytes of zeroed variables are valid, and slow to load. These are the sections' sizes.
            const std::string zeros("\xb0\x04\0\0\0\0\0\0", 8);
            for (size_t at = binary.find(zeros); at != std::string::npos; at = binary.find(zeros, at + 1))
                damaged.replace(at + 2, 2, 2, '\0');
            // Instructions, for one, may hold anything.
            if (const Outcome outcome = load(damaged); outcome.result != ZE_RESULT_SUCCESS) {
                ASSERT_EQ(outcome.result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) << outcome.log;
                ASSERT_NE(outcome.log, "");
                ++refused;
            }
        }
    }
    EXPECT_GT(refused, 500);
    expectScales(load(made("default")));
}

} // namespace
