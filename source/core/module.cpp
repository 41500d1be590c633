#include "core/module.h"

#include "base/structures.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

std::vector<backend::SpecializationConstant> readConstants(const ze_module_constants_t *given) {
    std::vector<backend::SpecializationConstant> constants;
    for (uint32_t i = 0; given != nullptr && i < given->numConstants; ++i) {
        if (given->pConstantIds == nullptr || given->pConstantValues == nullptr ||
            given->pConstantValues[i] == nullptr)
            fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER,
                 "the id or value of specialization constant {} is null", i);
        constants.push_back({given->pConstantIds[i], given->pConstantValues[i]});
    }
    return constants;
}

std::shared_ptr<const backend::Program> build(Device &device, const ze_module_desc_t &desc) {
    if (findInChain<const ze_module_program_exp_desc_t>(desc.pNext,
                                                        ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC))
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "Nadir does not have " ZE_MODULE_PROGRAM_EXP_NAME);
    if (desc.format == ZE_MODULE_FORMAT_NATIVE)
        fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "the device has no native binary format; give it SPIR-V");
    const auto constants = readConstants(desc.pConstants);
    return device.backend().build({{reinterpret_cast<const char *>(desc.pInputModule), desc.inputSize},
                                   desc.pBuildFlags != nullptr ? desc.pBuildFlags : "",
                                   constants});
}

} // namespace

Module::Module(Device &device, std::shared_ptr<const backend::Program> program)
    : device_(device), program_(std::move(program)) {
    uint32_t position = 0;
    for (const backend::KernelInfo &kernel : program_->kernels())
        kernelsByName_.emplace(kernel.name, position++);
}

uint32_t Module::findKernel(std::string_view name) const {
    const auto found = kernelsByName_.find(name);
    if (found == kernelsByName_.end())
        fail(ZE_RESULT_ERROR_INVALID_KERNEL_NAME, "the module has no kernel named {}", quote(name));
    return found->second;
}

void zeModuleCreate(Context &context, Device &device, const ze_module_desc_t &desc,
                    ze_module_handle_t &handle, ze_module_build_log_handle_t *log) {
    if (log != nullptr)
        *log = nullptr;
    std::unique_ptr<Module> module;
    try {
        module = std::make_unique<Module>(device, build(context.requireMember(device), desc));
    } catch (const Error &error) {
        if (log != nullptr)
            *log = createObject<BuildLog>(error.what());
        throw;
    }
    if (log != nullptr)
        *log = createObject<BuildLog>("");
    handle = module.release()->handle();
}

void zeModuleDestroy(Module &module) {
    destroyObject(module);
}

void zeModuleGetKernelNames(Module &module, uint32_t &count, const char **names) {
    enumerate(count, names, module.program()->kernels(),
              [](const char *&name, const backend::KernelInfo &kernel) { name = kernel.name.c_str(); });
}

void zeModuleGetProperties(Module &, ze_module_properties_t &properties) {
    properties.flags = 0; // A module that uses an import does not build.
}

void zeModuleBuildLogDestroy(BuildLog &log) {
    destroyObject(log);
}

void zeModuleBuildLogGetString(BuildLog &log, size_t &size, char *buffer) {
    returnString(size, buffer, log.contents());
}

} // namespace nadir::core
