// OpenCL C as a module.

#include "language_test.h"
#include "support/driver_function.h"
#include "support/temporary_folder.h"

#include <nadir/nadir.h>

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Source : public LanguageTest {
protected:
    using Headers = std::vector<std::pair<const char *, std::string_view>>;

    Outcome compile(std::string_view source, const std::string &flags = "",
                    const Headers &headers = {}) const {
        std::vector<const char *> names;
        std::vector<const char *> texts;
        std::vector<size_t> sizes;
        for (const auto &[name, text] : headers) {
            names.push_back(name);
            texts.push_back(text.data());
            sizes.push_back(text.size());
        }
        // As Intel's driver declares it.
        const struct {
            uint32_t stype;
            const void *pNext;
            uint32_t count;
            const char **headerSources;
            const size_t *headerSourceSizes;
            const char **headerNames;
        } given{0x51001,      nullptr,      static_cast<uint32_t>(headers.size()),
                texts.data(), sizes.data(), names.data()};
        return create({ZE_STRUCTURE_TYPE_MODULE_DESC, headers.empty() ? nullptr : &given, openCl,
                       source.size(), reinterpret_cast<const uint8_t *>(source.data()), flags.c_str(),
                       nullptr});
    }

    static std::string storing(const std::string &expression) {
        return "kernel void f(global int *p) { *p = " + expression + "; }\n";
    }

    int valueOf(const std::string &source, const std::string &flags = "", const Headers &headers = {}) {
        return resultsOf(compile(source, flags, headers)).at(0);
    }

    static void expectFailure(const Outcome &outcome, const char *words) {
        EXPECT_EQ(outcome.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
        EXPECT_THAT(outcome.log, HasSubstr(words));
    }

    const TemporaryFolder folder;
};

TEST_F(Source, RunsWithOrWithoutItsNullAndAByteOrderMark) {
    const Outcome built =
        compile("kernel void f(global int *p) { p[get_global_id(0)] = 2 * get_global_id(0); }");
    EXPECT_EQ(built.log, "");
    EXPECT_THAT(resultsOf(built, 3), ElementsAre(0, 2, 4));
    const Outcome saved = compile("\xef\xbb\xbf" + storing("7") + '\0');
    EXPECT_EQ(saved.log, "");
    EXPECT_THAT(resultsOf(saved), ElementsAre(7));
}

TEST_F(Source, TakesMacrosAsIntelsDriverDoes) {
    const std::string flags =
        R"(-DONE -D TWO=2 -DSUM="3 + 4" -DTEXT=\"ab\" -DTIMES(a,b)=a*b -DLIST=5,-ONE -DTWO=20)";
    EXPECT_EQ(
        valueOf(
            storing("ONE + TWO + 100 * (SUM) + 1000 * sizeof TEXT + TIMES(10000, ((int2)(LIST)).y + 50000)"),
            flags),
        1 + 20 + 700 + 3000 - 10000 + 50000);
    expectFailure(compile(storing("1"), "-DA -D"), "-D needs a value");
    expectFailure(compile(storing("1"), "-DA=\"open"), "inside quotes");
}

TEST_F(Source, TakesANullForALineBreak) {
    EXPECT_EQ(valueOf(std::string("#define A 40") + '\0' + storing("A + __LINE__")), 42);
    expectFailure(compile(storing("1") + '\0' + "garbage"), "garbage");
}

TEST_F(Source, LosesTheMacrosThatAreRemoved) {
    const std::string source = "#ifndef A\n#define A 2\n#endif\n" + storing("A");
    EXPECT_EQ(valueOf(source, "-DA -UA"), 2);
    EXPECT_EQ(valueOf(source, "-DA -U A -DA=3"), 3);
    EXPECT_EQ(valueOf("#ifdef cl_khr_fp16\n#error\n#endif\n" + source, "-Ucl_khr_fp16"), 2);
    expectFailure(compile(source, "-U"), "-U needs a value");
}

TEST_F(Source, IsNotBuiltWithoutAFlagThatWouldChangeIt) {
    for (const char *flags : {"-DA=1 + 2", "-DA=1 -2", "-D A = 3", "-DA='1 + 2'", "-DA=' '", "-I a b"})
        expectFailure(compile(storing("1"), flags), "double quotes");
    expectFailure(compile(storing("1"), "-cl-std CL2.0"), "-cl-std=CL2.0");
    for (const char *flags : {"-include a.h", "-imacros a.h", "-isystem a"})
        expectFailure(compile(storing("1"), flags), "use #include and -I");
    EXPECT_EQ(valueOf(storing("A + B"), "-DA='0' -DB=\"' '\" -O2"), '0' + ' ');
}

TEST_F(Source, FindsAFolderInSingleQuotes) {
    folder.write("a b/value.h", "#define VALUE 9");
    EXPECT_EQ(valueOf("#include <value.h>\n" + storing("VALUE + A"),
                      "-I '" + (folder.path() / "a b").native() + "' -DA='0'"),
              9 + '0');
}

TEST_F(Source, MayIncludeClangsHeaders) {
    EXPECT_EQ(valueOf("#include <opencl-c-base.h>\n#include <opencl-c.h>\n" + storing("max(CHAR_BIT, *p)")),
              8);
}

TEST_F(Source, InCppHasOnlyConstantInitializersAtProgramScope) {
    if (isIntelGpu()) {
        expectFailure(compile(storing("1"), "-cl-std=CLC++"), "-cl-std");
        return;
    }
    const std::string rest =
        "Box(int value) : value(value) {} int value; }; Box box(5);" + storing("box.value");
    EXPECT_EQ(valueOf("struct Box { constexpr " + rest, "-cl-std=CLC++"), 5);
    EXPECT_EQ(valueOf("int ends; struct Box { ~Box() { ++ends; } constexpr " + rest, "-cl-std=CLC++"), 5);
    expectFailure(compile("struct Box { " + rest, "-cl-std=CLC++"), "constexpr constructor");

    // Several sources share one of each inline variable and instance of a template.
    const std::string common = "inline int count = 3; template <int n> void add() { count += n; }";
    EXPECT_THAT(resultsOf(build(
                    {common + "template void add<1>(); void other();" + storing("(add<1>(), other(), count)"),
                     common + "void other() { add<1>(); }"},
                    openCl, "-cl-std=CLC++2021")),
                ElementsAre(5));
}

TEST_F(Source, DoesNotJoinOneThatDefinesTheSameName) {
    for (const std::string twice :
         {"int twice() { return 1; }", "constant int twice = 1;", "kernel void twice() {}"})
        expectFailure(build({twice + storing("1"), twice}, openCl), "twice");
    const std::string own = "static int own() { return ";
    EXPECT_THAT(resultsOf(build({own + "1; } int other();" + storing("own() + other()"),
                                 own + "20; } int other() { return own(); }"},
                                openCl)),
                ElementsAre(21));
    if (isIntelGpu())
        return;
    // The translator gives each source a function in place of this built-in.
    const std::string swapped = "__builtin_bswap32(get_global_size(0) << 24)";
    EXPECT_THAT(resultsOf(build({"int other();" + storing(swapped + " + other()"),
                                 "int other() { return " + swapped + "; }"},
                                openCl)),
                ElementsAre(2));
}

TEST_F(Source, IsOfTheVersionThatIsAskedFor) {
    const std::string source = storing("__OPENCL_C_VERSION__");
    EXPECT_EQ(valueOf(source), 120);
    EXPECT_EQ(valueOf(source, "-cl-std=CL2.0"), 200);
    EXPECT_EQ(valueOf(source, "-cl-std=CL3.0"), 300);
    if (!isIntelGpu()) {
        EXPECT_EQ(valueOf("template <int n> int twice() { return 2 * n; }" + storing("twice<4>()"),
                          "-cl-std=CLC++"),
                  8);
    }
    expectFailure(compile(source, "-cl-std=CL9.9"), "names no version");
}

TEST_F(Source, TakesOpenClsOptions) {
    EXPECT_EQ(valueOf(storing("sizeof 1.0")), 8);
    const Outcome built =
        compile(storing("sizeof 1.0 + 10 * __FAST_RELAXED_MATH__"),
                "-cl-single-precision-constant -cl-fast-relaxed-math -cl-mad-enable -cl-denorms-are-zero "
                "-cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-strict-aliasing "
                "-cl-kernel-arg-info -cl-uniform-work-group-size -cl-opt-disable -cl-no-subgroup-ifp -g "
                "-cl-fp32-correctly-rounded-divide-sqrt -cl-std=CL2.0");
    EXPECT_THAT(resultsOf(built), ElementsAre(14));
    EXPECT_THAT(built.log, testing::Not(HasSubstr("is ignored")));
}

TEST_F(Source, HasALogWithLines) {
    expectFailure(compile("kernel void f() {\n    int a = missing;\n}", "-DA -DB"), "source.cl:2:13: error");
    expectFailure(compile("\n#include \"a/b.h\"", "-s mine.cl", {{"a/b.h", "\n\n#error no"}}), "mine.cl:2");
    expectFailure(compile("#include \"a/b.h\"", "", {{"a/b.h", "\n\n#error no"}}), "a/b.h:3:2: error: no");
    const std::string header = folder.write("own.h", "\n#error no");
    expectFailure(compile("#include <own.h>", "-I" + folder.path().native()),
                  (header + ":2:2: error").c_str());

    const std::string warns = "\n#warning careful\n" + storing("1");
    for (int round = 0; round < 2; ++round) // The second is from the cache.
        EXPECT_THAT(compile(warns).log, HasSubstr("source.cl:2:2: warning: careful"));
    EXPECT_EQ(compile(warns, "-w").log, "");
    expectFailure(compile(warns, "-Werror"), "careful");
}

TEST_F(Source, IsTranslatedToSpirvThatBuilds) {
    using Translate = std::remove_pointer_t<nadir_pfnDeviceTranslateSource_t>;
    const auto translate = [&](const std::string &source, std::string &spirv) {
        const ze_module_desc_t desc{ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    nullptr,
                                    openCl,
                                    source.size(),
                                    reinterpret_cast<const uint8_t *>(source.data()),
                                    "-DSEVEN=7"};
        const auto receive = [](void *to, const void *bytes, size_t size) {
            static_cast<std::string *>(to)->assign(static_cast<const char *>(bytes), size);
        };
        return findInDriver<Translate>(NADIR_DEVICE_TRANSLATE_SOURCE_NAME)(device, &desc, receive, &spirv,
                                                                           nullptr);
    };
    std::string spirv;
    EXPECT_EQ(translate(storing("EIGHT"), spirv), ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    EXPECT_EQ(spirv, "");
    ASSERT_EQ(translate(storing("SEVEN"), spirv), ZE_RESULT_SUCCESS);
    EXPECT_THAT(resultsOf(build({spirv})), ElementsAre(7));
}

TEST_F(Source, SeesTheDimensionsThatAreSet) {
    const auto set =
        findInDriver<std::remove_pointer_t<nadir_pfnKernelSetDimensions_t>>(NADIR_KERNEL_SET_DIMENSIONS_NAME);
    const auto out = share<int>(1);
    const Outcome built = compile(storing("get_work_dim()"));
    const auto kernel = zello::createKernel(built.module, "f", out.data());
    EXPECT_EQ(set(kernel, 0), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(set(kernel, 4), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(set(kernel, 2), ZE_RESULT_SUCCESS);
    run(kernel, {1, 1, 1}, {1, 1, 1});
    EXPECT_THAT(copyOf(out), ElementsAre(2));
}

TEST_F(Source, FindsGivenHeadersBeforeThoseOfFolders) {
    folder.write("a b/first.h", "#define FIRST 9");
    folder.write("a b/third.h", "#define THIRD 300");
    const Headers headers{{"first.h", "#include <sub/second.h>\n#define FIRST 1"},
                          {"sub/second.h", "#include \"beside.h\""},
                          {"./sub/beside.h", "#define SECOND 20"},
                          {"first.h", "#error only the first of a name counts"}};
    EXPECT_EQ(valueOf("#include \"first.h\"\n#include <third.h>\n" + storing("FIRST + SECOND + THIRD"),
                      "-I \"" + (folder.path() / "a b").native() + "\"", headers),
              321);
}

TEST_F(Source, IsCompiledAgainWhenAHeaderChanges) {
    const std::string flags = "-I" + (folder.path() / "early").native() + " -I" + folder.path().native();
    for (const std::string directive : {"#include", "# inc\\\nlude"}) {
        const std::string source = directive + " <value.h>\n" + storing("VALUE");
        for (const int value : {1, 2}) {
            folder.write("value.h", "#define VALUE " + std::to_string(value));
            EXPECT_EQ(valueOf(source, flags), value);
            EXPECT_EQ(valueOf(source, flags, {{"value.h", "#define VALUE 1" + std::to_string(value)}}),
                      10 + value);
        }
        const auto nearer = folder.write("early/value.h", "#define VALUE 3");
        EXPECT_EQ(valueOf(source, flags), 3);
        remove(nearer);
    }
}

TEST_F(Source, WritesNoFileWhateverItsFlagsAndHeadersSay) {
    const std::string file = folder.path() / "written";
    const Outcome built =
        compile(storing("5"), "-o " + file + " -MD -MF " + file + " -Xclang -load -dependency-file " + file +
                                  " -fplugin=" + file + " -dump-opt-llvm=" + file + " ;touch " + file +
                                  " -DA=$(touch\\ " + file + ")");
    EXPECT_THAT(resultsOf(built), ElementsAre(5));
    EXPECT_THAT(built.log, AllOf(HasSubstr("\"-o\" is ignored"), HasSubstr("\"-load\" is ignored")));
    for (const std::string &name :
         {file, "a/../../../../../../../.." + file, std::string(), std::string("a/")})
        expectFailure(compile(storing("5"), "", {{name.c_str(), "text"}}), "must be a relative path");
    expectFailure(compile(storing("5"), "", {{"a", ""}, {"a/b", ""}}), "both a header and");
    EXPECT_THAT(folder.entries(), testing::IsEmpty());
}

TEST_F(Source, PastItsLimitsIsRefused) {
    const std::string_view huge("kernel", size_t{1} << 33);
    EXPECT_EQ(compile(huge).result, ZE_RESULT_ERROR_INVALID_SIZE);
    EXPECT_EQ(compile(storing("1"), "", {{"a.h", huge}}).result, ZE_RESULT_ERROR_INVALID_SIZE);
    EXPECT_EQ(compile(storing("1"), "", {{nullptr, "text"}}).result, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    expectFailure(compile(storing("1"), std::string(2 << 20, ' ')), "the limit is");
    for (const int format : {2, 4}) {
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = static_cast<ze_module_format_t>(format)};
        ze_module_handle_t made = nullptr;
        EXPECT_REFUSED(zeModuleCreate(context, device, &desc, &made, nullptr), INVALID_ENUMERATION,
                       "OpenCL C (3)");
    }
}

/// Intel's compiler gives them neither matrix functions nor conversions of bfloat16.
bool isXeLpOrMeteorLake(ze_device_handle_t device) {
    ze_device_ip_version_ext_t ip{ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &ip};
    CHECK(zeDeviceGetProperties(device, &properties));
    const uint32_t release = ip.ipVersion >> 14;
    const bool isXeLp = release >= 12 << 8 && release <= (12 << 8 | 10);
    return isXeLp || release == (12 << 8 | 70) || release == (12 << 8 | 71);
}

TEST_F(Source, SeesTheMacrosOfWhatTheDeviceHasAndNoOthers) {
    std::string source = isXeLpOrMeteorLake(device) ? "#define cl_intel_bfloat16_conversions\n" : "";
    for (const std::string macro :
         {"cl_khr_fp16", "cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_intel_subgroups",
          "cl_intel_subgroups_short", "cl_intel_subgroups_char", "cl_intel_subgroups_long",
          "cl_intel_required_subgroup_size", "cl_intel_subgroup_local_block_io",
          "cl_intel_bfloat16_conversions", "cl_intel_split_work_group_barrier", "__OPENCL_VERSION__"})
        source.append("#ifndef ").append(macro).append("\n#error ").append(macro).append("\n#endif\n");
    ze_device_image_properties_t images{.stype = ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
    CHECK(zeDeviceGetImageProperties(device, &images));
    source += images.maxImageDims2D != 0 ? "#define IMAGES 1\n" : "#define IMAGES 0\n";
    source += R"(
        #if defined __IMAGE_SUPPORT__ != IMAGES || defined cl_khr_3d_image_writes != IMAGES || \
            (__OPENCL_C_VERSION__ == 300 && defined __opencl_c_images != IMAGES)
        #error the macros of images
        #endif
        #if IMAGES
        kernel void g(read_only image2d_t from, write_only image3d_t to) {
            write_imagef(to, (int4)0, read_imagef(from, CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR, (float2)0));
        }
        #endif
        #if defined __opencl_c_pipes || defined __opencl_c_device_enqueue || defined cl_amd_media_ops
        #error a feature that is absent
        #endif
        #if __OPENCL_C_VERSION__ == 300 && !(__opencl_c_fp64 && __opencl_c_subgroups && __opencl_c_generic_address_space)
        #error a feature of 3.0
        #endif
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void f(global int *p) {
            *p = (int)((0x1p40 + *p + 1) - 0x1p40) + (int)((half)*p + 2.0h);
        #ifdef cl_intel_subgroup_matrix_multiply_accumulate
            *p += 100;
        #endif
        })";
    for (const char *flags : {"", "-cl-std=CL2.0", "-cl-std=CL3.0"})
        EXPECT_EQ(valueOf(source, flags), isIntelGpu() && !isXeLpOrMeteorLake(device) ? 103 : 3) << flags;
}

TEST_F(Source, HasIntelsSubGroupFunctions) {
    const char *source = R"(
        __attribute__((intel_reqd_sub_group_size(SIZE))) kernel void f(global int *p) {
            local uint words[64] __attribute__((aligned(16)));
            const uint id = get_sub_group_local_id();
            intel_sub_group_block_write2(words, (uint2)(id, 2 * id));
            intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE);
            intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE);
            uint sum = intel_sub_group_block_read_ui(words + SIZE);
            sum += 100 * intel_sub_group_shuffle_xor((uchar2)id, 1).y;
            sum += 10000 * intel_sub_group_reduce_max((short)id);
            #ifdef cl_intel_bfloat16_conversions
            sum += 1000000 * (uint)intel_convert_as_bfloat16_float(intel_convert_bfloat16_as_ushort(id));
            #else
            sum += 1000000 * id;
            #endif
            intel_sub_group_block_write((global uint *)p, sum);
        })";
    // Alchemist has no block reads for 32 lanes, and NVIDIA's GPUs have no other size.
    ze_device_compute_properties_t compute{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    CHECK(zeDeviceGetComputeProperties(device, &compute));
    const int size = compute.subGroupSizes[0] == 32 ? 32 : 16;
    const std::vector<int> results =
        resultsOf(compile("#define SIZE " + std::to_string(size) + source), size);
    for (int id = 0; id < size; ++id)
        EXPECT_EQ(results[id], 2 * id + 100 * (id ^ 1) + 10000 * (size - 1) + 1000000 * id);
}

TEST_F(Source, JoinsOtherSourcesAndModules) {
    const std::string importer = "int twice(int);" + storing("twice(21)");
    const std::string exporter = "int twice(int x) { return 2 * x; }";
    EXPECT_THAT(resultsOf(build({importer, exporter}, openCl)), ElementsAre(42));
    const Outcome alone = compile(importer);
    const Outcome library = compile(exporter);
    CHECK(link({alone.module, library.module}).result);
    EXPECT_THAT(resultsOf(alone), ElementsAre(42));
}

TEST_F(Source, GivesANativeBinaryThatNeedsNoHeaders) {
    const auto header = folder.write("value.h", "#define VALUE 30");
    const Outcome built =
        compile("#include <value.h>\n" + storing("VALUE + MORE"), "-DMORE=3 -I" + folder.path().native());
    const std::string binary = nativeBinaryOf(built.module);
    remove(header);
    const Outcome loaded = build({binary}, ZE_MODULE_FORMAT_NATIVE);
    EXPECT_THAT(resultsOf(loaded), ElementsAre(33));
    EXPECT_EQ(loaded.log, "");
    EXPECT_EQ(nativeBinaryOf(loaded.module), binary);
}

} // namespace
