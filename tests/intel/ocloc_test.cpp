#include "program_test.h"

namespace {

using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

class Ocloc : public ProgramTest {
protected:
    Outcome compile(const char *flags = "") const {
        return build({zello::readSpirv("buffers")}, ZE_MODULE_FORMAT_IL_SPIRV, flags);
    }

    int answerWith(std::optional<int> value) {
        const std::string spirv = zello::readSpirv("special");
        const uint32_t id = 7;
        const void *values = value ? &*value : nullptr;
        const ze_module_constants_t constants{value ? 1U : 0U, &id, &values};
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .inputSize = spirv.size(),
                                    .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data()),
                                    .pConstants = &constants};
        zello::Owned built(zeModuleDestroy);
        CHECK(zeModuleCreate(context, device, &desc, built.address(), nullptr));
        const auto out = share<int>(1);
        run(zello::createKernel(built, "answer", out.data()), 1);
        return out[0];
    }
};

TEST_F(Ocloc, IsNotStartedForWhatTheCacheHas) {
    expectScales(compile());
    expectScales(compile());
    EXPECT_THAT(calls(), SizeIs(1));
    expectScales(compile("-cl-mad-enable"));
    EXPECT_THAT(calls(), SizeIs(2));

    replaceCompiler("# Another version\nexec '" OCLOC "' \"$@\"");
    expectScales(compile());
    EXPECT_THAT(calls(), SizeIs(3));
}

TEST_F(Ocloc, IsStartedAgainAfterEachUpgradeOfALibrary) {
    std::string contents;
    for (const char *library : {"libigc.so.1", "libigc.so.1", "libigc.so.2", "libigc.so.2"}) {
        replaceLibrary(library, contents += '+');
        expectScales(compile());
        EXPECT_THAT(calls(), SizeIs(contents.size()));
    }
}

TEST_F(Ocloc, CompilesEachValueOfASpecializationConstantOnce) {
    EXPECT_EQ(answerWith({}), 41);
    EXPECT_EQ(answerWith(42), 42);
    EXPECT_EQ(answerWith(42), 42);
    EXPECT_THAT(calls(), SizeIs(2));
}

TEST_F(Ocloc, GetsOnlyTheFlagsThatNadirKnows) {
    const Outcome built =
        compile("-ZE-OPT-LARGE-REGISTER-FILE -o elsewhere -igc_opts ShaderDumpEnable=1 $(x)");
    expectScales(built);
    EXPECT_THAT(built.log, HasSubstr("\"-igc_opts\" is ignored"));
    EXPECT_THAT(calls().at(0), testing::AllOf(HasSubstr("256-GRF"), Not(HasSubstr("elsewhere")),
                                              Not(HasSubstr("ShaderDump")), Not(HasSubstr("$"))));
}

TEST_F(Ocloc, GetsTheLastChoiceOfRegistersThatTheGpuHas) {
    expectScales(compile("-cl-intel-128-GRF-per-thread -cl-intel-512-GRF-per-thread -ze-opt-level 0"));
    EXPECT_THAT(calls().at(0),
                testing::AllOf(HasSubstr("256-GRF"), Not(HasSubstr("128-GRF")), HasSubstr("opt-disable")));
}

TEST_F(Ocloc, GetsNoTextOfASourcesFlagsAndIsNotStartedForItTwice) {
    const auto compileSource = [&] {
        return build({"kernel void f(global int *p) { *p = sizeof SECRET; }"}, openCl,
                     R"(-D "SECRET=\"-igc_opts 'Shader'\"" -I /secret -s secret.cl)");
    };
    EXPECT_THAT(resultsOf(compileSource()), testing::ElementsAre(19));
    EXPECT_THAT(calls(), testing::Each(Not(testing::ContainsRegex("SECRET|secret|Shader"))));
    CHECK(compileSource().result);
    EXPECT_THAT(calls(), SizeIs(2)) << "the front end and the back end, once each";
}

TEST_F(Ocloc, KnowsIntelsOwnBuiltins) {
    const char *source = R"(
        int __builtin_IB_dp4a_ss(int sum, int a, int b, bool saturates);
        __attribute__((intel_reqd_sub_group_size(16))) kernel void f(global int *p) {
            int sum = __builtin_IB_dp4a_ss(get_global_id(0), 0x01020304, 0x01010101, false);
            __asm__("add (M1, 16) %0(0,0)<1> %1(0,0)<1;1,0> 100:d" : "=rw"(sum) : "rw"(sum));
            p[get_global_id(0)] = sum;
        }
        #ifndef cl_intel_subgroup_matrix_multiply_accumulate
        #error
        #endif)";
    const std::vector<int> sums = resultsOf(build({source}, openCl), 16);
    for (int i = 0; i < 16; ++i)
        EXPECT_EQ(sums[i], 110 + i);
}

// oneDNN's kernels come with hundreds, from its headers.
TEST_F(Ocloc, IsNotAskedToExportManyUnusedFunctionsBesideAKernel) {
    const auto exports = [&](int count, std::string source, const char *flags = "") {
        for (int i = 0; i < count; ++i)
            source += "int f" + std::to_string(i) + "(int x) { return x; }\n";
        CHECK(build({source}, openCl, flags).result);
        return calls().back().find("-library-compilation") != std::string::npos;
    };
    const char *kernel = "kernel void f(global int *p) { *p = 1; }\n";
    EXPECT_TRUE(exports(16, kernel));
    EXPECT_FALSE(exports(17, kernel));
    EXPECT_TRUE(exports(17, kernel, "-library-compilation"));
    EXPECT_TRUE(exports(17, ""));
}

TEST_F(Ocloc, LeavesNoFiles) {
    CHECK(compile().result);
    const std::string call = calls().at(0);
    const std::filesystem::path input = call.substr(call.rfind(' ') + 1);
    EXPECT_EQ(input.extension(), ".spv");
    EXPECT_FALSE(exists(input.parent_path()));
}

TEST_F(Ocloc, IsNeededForSpirvOnly) {
    const std::string binary = nativeBinaryOf(compile().module);
    remove(script());
    const Outcome refused = compile();
    EXPECT_EQ(refused.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    EXPECT_THAT(refused.log, testing::AllOf(HasSubstr("Install"), HasSubstr("intel-ocloc")));
    expectScales(load(binary));
}

TEST_F(Ocloc, ThatFailsGivesItsWordsAndNothingToTheCache) {
    replaceCompiler("echo out of luck; echo out of luck; exit 1");
    EXPECT_EQ(compile().log, "out of luck");

    replaceCompiler(R"(while [ "$1" != -o ]; do shift; done; printf '\177ELF' >"$2")");
    for (size_t attempt = 2; attempt <= 3; ++attempt) {
        const Outcome cut = compile();
        EXPECT_EQ(cut.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
        EXPECT_THAT(cut.log, HasSubstr("cut short"));
        EXPECT_THAT(calls(), SizeIs(attempt));
    }
}

TEST_F(Ocloc, CannotTakeAllMemory) {
    replaceCompiler("/bin/sleep 0.2; ulimit -v");
    EXPECT_LT(std::stoull(compile().log), 5 << 20) << "KiB";
}

TEST_F(Ocloc, IsStoppedAtTheTimeLimit) {
    if (std::getenv("NADIR_BUILD_TIMEOUT") == nullptr)
        GTEST_SKIP() << "it needs a process of its own, with a short limit";
    replaceCompiler("exec /bin/sleep 100");
    EXPECT_THAT(compile().log, HasSubstr("ocloc was stopped after"));
}

} // namespace
