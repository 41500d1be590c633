#pragma once

#include "blackbox/device_test.h"

class LanguageTest : public DeviceTest {
protected:
    struct Outcome {
        ze_result_t result;
        std::string log;
        zello::Owned<ze_module_handle_t> module{zeModuleDestroy};
    };

    static std::string textOf(ze_module_build_log_handle_t log) {
        size_t size = 0;
        CHECK(zeModuleBuildLogGetString(log, &size, nullptr));
        std::vector<char> text(size);
        CHECK(zeModuleBuildLogGetString(log, &size, text.data()));
        CHECK(zeModuleBuildLogDestroy(log));
        return text.data();
    }

    static constexpr auto openCl = static_cast<ze_module_format_t>(3);

    Outcome create(const ze_module_desc_t &desc) const {
        Outcome outcome{};
        ze_module_build_log_handle_t log = nullptr;
        outcome.result = zeModuleCreate(context, device, &desc, outcome.module.address(), &log);
        outcome.log = textOf(log);
        return outcome;
    }

    /// Several inputs become one program.
    Outcome build(const std::vector<std::string> &inputs,
                  ze_module_format_t format = ZE_MODULE_FORMAT_IL_SPIRV, const char *flags = nullptr) const {
        std::vector<size_t> sizes;
        std::vector<const uint8_t *> starts;
        for (const std::string &input : inputs) {
            sizes.push_back(input.size());
            starts.push_back(reinterpret_cast<const uint8_t *>(input.data()));
        }
        std::vector<const char *> flagsOfEach(inputs.size(), flags);
        const ze_module_program_exp_desc_t program{.stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                                   .count = static_cast<uint32_t>(inputs.size()),
                                                   .inputSizes = sizes.data(),
                                                   .pInputModules = starts.data(),
                                                   .pBuildFlags =
                                                       flags != nullptr ? flagsOfEach.data() : nullptr};
        ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC, .pNext = &program, .format = format};
        if (inputs.size() == 1)
            desc = {desc.stype, nullptr, format, sizes[0], starts[0], flags, nullptr};
        return create(desc);
    }

    static std::string nativeBinaryOf(ze_module_handle_t module) {
        size_t size = 0;
        CHECK(zeModuleGetNativeBinary(module, &size, nullptr));
        std::string binary(size, '\0');
        CHECK(zeModuleGetNativeBinary(module, &size, reinterpret_cast<uint8_t *>(binary.data())));
        return binary;
    }

    /// What the module's kernel `f` leaves in an array of zeros, with one group of that size.
    std::vector<int> resultsOf(const Outcome &built, uint32_t items = 1) {
        zello::require(built.result == ZE_RESULT_SUCCESS, built.log);
        const auto out = share<int>(items);
        run(zello::createKernel(built.module, "f", out.data()), {items, 1, 1}, {1, 1, 1});
        return copyOf(out);
    }

    static Outcome link(std::vector<ze_module_handle_t> modules) {
        ze_module_build_log_handle_t log = nullptr;
        const ze_result_t result =
            zeModuleDynamicLink(static_cast<uint32_t>(modules.size()), modules.data(), &log);
        return {result, textOf(log)};
    }

    template <class T>
    T readVariable(ze_module_handle_t module, const char *name) const {
        T value{};
        CHECK(zeCommandListAppendMemoryCopy(direct, &value, findVariable(module, name, sizeof value),
                                            sizeof value, nullptr, 0, nullptr));
        return value;
    }

    void writeVariable(ze_module_handle_t module, const char *name, int value) const {
        CHECK(zeCommandListAppendMemoryCopy(direct, findVariable(module, name, sizeof value), &value,
                                            sizeof value, nullptr, 0, nullptr));
    }

private:
    static void *findVariable(ze_module_handle_t module, const char *name, size_t expectedSize) {
        size_t size = 0;
        void *pointer = nullptr;
        CHECK(zeModuleGetGlobalPointer(module, name, &size, &pointer));
        EXPECT_EQ(size, expectedSize) << name;
        return pointer;
    }
};
