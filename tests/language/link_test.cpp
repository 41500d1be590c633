#include "language_test.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using zello::readSpirv;

class Link : public LanguageTest {
protected:
    std::vector<int> buy(ze_module_handle_t importer) {
        const auto out = share<int>(3);
        run(zello::createKernel(importer, "buy", out.data()), 1);
        return copyOf(out);
    }

    static bool hasImports(ze_module_handle_t module) {
        ze_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
        CHECK(zeModuleGetProperties(module, &properties));
        return (properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS) != 0;
    }

    static int64_t functionIn(ze_module_handle_t module, const char *name) {
        void *pointer = nullptr;
        CHECK(zeModuleGetFunctionPointer(module, name, &pointer));
        return reinterpret_cast<int64_t>(pointer);
    }
};

TEST_F(Link, AProgramsModulesUseEachOthersExports) {
    const Outcome program = build({readSpirv("third"), readSpirv("importer"), readSpirv("exporter")});
    ASSERT_EQ(program.result, ZE_RESULT_SUCCESS) << program.log;
    EXPECT_FALSE(hasImports(program.module));
    EXPECT_THAT(buy(program.module), ElementsAre(20, 105, 100));
    writeVariable(program.module, "price", 1);
    EXPECT_THAT(buy(program.module), ElementsAre(40, 6, 1));
}

TEST_F(Link, AProgramRefusesAnAmbiguousImportOnly) {
    // Intel's linker refuses two definitions even of what nothing imports.
    EXPECT_EQ(build({readSpirv("third"), readSpirv("third")}).result,
              isIntelGpu() ? ZE_RESULT_ERROR_MODULE_BUILD_FAILURE : ZE_RESULT_SUCCESS);
    const Outcome program = build({readSpirv("third"), readSpirv("third"), readSpirv("exporter")});
    EXPECT_EQ(program.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    EXPECT_THAT(program.log, HasSubstr(isIntelGpu() ? "'scale'" : "several modules export \"scale\""));
    EXPECT_EQ(build({}).result, ZE_RESULT_ERROR_INVALID_SIZE);
}

TEST_F(Link, AModuleWithImportsMakesNoKernelUntilItIsLinked) {
    EXPECT_TRUE(hasImports(module("importer")));
    EXPECT_STREQ(zello::enumerate(zeModuleGetKernelNames, module("importer")).at(0), "buy");
    const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "buy"};
    ze_kernel_handle_t kernel = nullptr;
    EXPECT_REFUSED(zeKernelCreate(module("importer"), &desc, &kernel), INVALID_MODULE_UNLINKED, "imports");

    const Outcome alone = link({module("importer")});
    EXPECT_EQ(alone.result, ZE_RESULT_ERROR_MODULE_LINK_FAILURE);
    EXPECT_THAT(alone.log, testing::AllOf(HasSubstr("\"next_ticket\""), HasSubstr("\"price\"")));
    const Outcome partly = link({module("importer"), module("exporter")});
    EXPECT_EQ(partly.result, ZE_RESULT_ERROR_MODULE_LINK_FAILURE);
    EXPECT_THAT(partly.log, HasSubstr("\"scale\""));
    EXPECT_REFUSED(zeKernelCreate(module("importer"), &desc, &kernel), INVALID_MODULE_UNLINKED, "imports");

    EXPECT_EQ(link({module("importer"), module("exporter"), module("third")}).result, ZE_RESULT_SUCCESS);
    EXPECT_THAT(buy(module("importer")), ElementsAre(20, 105, 100));
}

TEST_F(Link, LinkedModulesShareOneCopyOfEachVariable) {
    const auto second = createModule("importer");
    writeVariable(module("importer"), "own", 7);
    CHECK(link({module("importer"), module("exporter"), module("third")}).result);
    CHECK(link({module("exporter"), second}).result);
    writeVariable(module("exporter"), "price", 1000);

    EXPECT_THAT(buy(module("importer")), ElementsAre(20, 1007, 1000));
    EXPECT_THAT(buy(second), ElementsAre(40, 1005, 1000));
    const auto tickets = share<int>(1);
    run(zello::createKernel(module("exporter"), "count_tickets", tickets.data()), 1);
    EXPECT_EQ(tickets[0], 40);
}

TEST_F(Link, AnImporterOutlivesItsExporters) {
    CHECK(link({module("importer"), createModule("exporter"), createModule("third")}).result);
    EXPECT_THAT(buy(module("importer")), ElementsAre(20, 105, 100));
}

TEST_F(Link, RefusesTwoExportersOfAnImport) {
    const Outcome outcome =
        link({module("importer"), module("exporter"), createModule("exporter"), module("third")});
    EXPECT_EQ(outcome.result, ZE_RESULT_ERROR_MODULE_LINK_FAILURE);
    EXPECT_THAT(outcome.log, HasSubstr("2 modules export \"price\""));
}

TEST_F(Link, ListsWhatIsAskedOfTheLinkage) {
    const auto inspect = [&](ze_linkage_inspection_ext_flags_t flags) {
        ze_linkage_inspection_ext_desc_t desc{.stype = ZE_STRUCTURE_TYPE_LINKAGE_INSPECTION_EXT_DESC,
                                              .flags = flags};
        std::array modules{module("importer"), module("exporter")};
        ze_module_build_log_handle_t log = nullptr;
        CHECK(zeModuleInspectLinkageExt(&desc, 2, modules.data(), &log));
        return textOf(log);
    };
    EXPECT_EQ(inspect(ZE_LINKAGE_INSPECTION_EXT_FLAG_UNRESOLVABLE_IMPORTS),
              "Unresolvable imports:\n  \"scale\"\n");
    EXPECT_THAT(inspect(ZE_LINKAGE_INSPECTION_EXT_FLAG_IMPORTS),
                testing::AllOf(HasSubstr("price"), Not(HasSubstr("own"))));
    EXPECT_THAT(inspect(ZE_LINKAGE_INSPECTION_EXT_FLAG_EXPORTS),
                testing::AllOf(HasSubstr("own"), Not(HasSubstr("scale"))));
}

TEST_F(Link, FindsVariablesAndFunctionsByNameAndKind) {
    using Table = std::array<int16_t, 3>;
    EXPECT_EQ(readVariable<int>(module("exporter"), "price"), 100);
    EXPECT_THAT(readVariable<Table>(module("exporter"), "table"), ElementsAre(7, 8, 9));
    void *pointer = nullptr;
    EXPECT_REFUSED(zeModuleGetGlobalPointer(module("exporter"), "next_ticket", nullptr, &pointer),
                   INVALID_GLOBAL_NAME, "next_ticket");
    EXPECT_REFUSED(zeModuleGetFunctionPointer(module("exporter"), "price", &pointer), INVALID_FUNCTION_NAME,
                   "price");
}

TEST_F(Link, EachWorkItemCallsItsOwnFunctionPointer) {
    CHECK(link({module("pointers"), module("pointer_targets")}).result);
    const auto functions = share<int64_t>(5);
    run(zello::createKernel(module("pointers"), "take_addresses", functions.data()), 1);
    functions[2] = functionIn(module("pointers"), "add_id");
    functions[3] = functionIn(module("pointer_targets"), "negate");
    functions[4] = functionIn(module("third"), "scale");
    EXPECT_EQ(functions[1], functions[3]);

    const auto values = share<int>(5, 9);
    const auto callEach =
        zello::createKernel(module("pointers"), "call_each", values.data(), functions.data());
    // Intel's GPUs reach any module's code, and the others only that of linked ones.
    if (isIntelGpu()) {
        run(callEach, 5);
        EXPECT_THAT(copyOf(values), ElementsAre(81, -9, 11, -9, 18));
        return;
    }
    run(callEach, 4);
    EXPECT_THAT(copyOf(values), ElementsAre(81, -9, 11, -9, 9));
    const ze_group_count_t groups = zello::divideIntoGroups(callEach, 5);
    EXPECT_REFUSED(zeCommandListAppendLaunchKernel(direct, callEach, &groups, nullptr, 0, nullptr),
                   DEVICE_LOST, "to no function of that type");
}

TEST_F(Link, AnEmptyModuleBuilds) {
    EXPECT_THAT(zello::enumerate(zeModuleGetKernelNames, module("empty")), testing::IsEmpty());
}

TEST_F(Link, WarnsOfFlagsThatItIgnores) {
    const auto logFor = [&](const char *flags) {
        return build({readSpirv("third")}, ZE_MODULE_FORMAT_IL_SPIRV, flags).log;
    };
    EXPECT_EQ(logFor("-ze-opt-level=2,-ze-opt-greater-than-4GB-buffer-required,\r\n -ZE-OPT-LEVEL 1,"), "");
    EXPECT_EQ(logFor("-ze-opt-disable,-fancy\x1b"), "warning: the build flag \"-fancy\\x1b\" is ignored\n");
}

TEST_F(Link, KnowsTheFlagsOfRealClients) {
    for (const char *flags :
         {"-cl-poison-unsupported-fp64-kernels -cl-intel-enable-auto-large-GRF-mode",
          "-cl-fp32-correctly-rounded-divide-sqrt -cl-intel-greater-than-4GB-buffer-required",
          "-cl-intel-256-GRF-per-thread -cl-intel-512-GRF-per-thread",
          "-ze-opt-level 2 -ze-opt-large-register-file",
          "-cl-intel-128-GRF-per-thread -ze-exp-register-file-size 256",
          "-ze-take-global-address -ze-library-compilation",
          "-g -s \"a file.cl\" -cl-no-subgroup-ifp -cl-std=CL2.0 -D A -cl-kernel-arg-info",
          "-Wno-recompiled-from-ir",
          "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000' -ftarget-compile-fast"}) {
        const Outcome built = build({readSpirv("stored")}, ZE_MODULE_FORMAT_IL_SPIRV, flags);
        EXPECT_EQ(built.result, ZE_RESULT_SUCCESS) << flags;
        EXPECT_EQ(built.log, "") << flags;
    }
}

} // namespace
