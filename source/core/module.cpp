#include "core/module.h"

#include "base/structures.h"
#include "entry_points.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace nadir::core {
namespace {

using backend::Symbol;

std::vector<backend::Header> headersOf(const ze_module_desc_t &desc) {
    constexpr uint32_t mostHeaders = 1 << 16;
    std::vector<backend::Header> headers;
    const auto *given = findInChain<const ze_module_program_headers_exp_desc_t>(
        desc.pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_HEADERS_EXP_DESC);
    if (given == nullptr || desc.format != backend::openClFormat)
        return headers;
    if (given->count > mostHeaders)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the module has {} headers; the limit is {}", given->count,
             mostHeaders);
    for (uint32_t i = 0; i < given->count; ++i) {
        if (given->sources == nullptr || given->sizes == nullptr || given->names == nullptr ||
            given->sources[i] == nullptr || given->names[i] == nullptr)
            fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the source, size or name of header {} is null", i);
        headers.push_back({given->names[i], {given->sources[i], given->sizes[i]}});
    }
    return headers;
}

/// The modules of a descriptor, or of the program descriptor in its chain.
class Inputs {
public:
    explicit Inputs(const ze_module_desc_t &desc) {
        const auto *program = findInChain<const ze_module_program_exp_desc_t>(
            desc.pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
        if (program == nullptr) {
            add("pInputModule", desc.pInputModule, desc.inputSize, desc.pBuildFlags, desc.pConstants);
            return;
        }
        if (program->count == 0)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "the program has 0 modules");
        if (program->inputSizes == nullptr || program->pInputModules == nullptr)
            fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "the program's inputSizes or pInputModules is null");
        for (uint32_t i = 0; i < program->count; ++i)
            add(text("pInputModules[{}]", i), program->pInputModules[i], program->inputSizes[i],
                program->pBuildFlags != nullptr ? program->pBuildFlags[i] : nullptr,
                program->pConstants != nullptr ? program->pConstants[i] : nullptr);
    }

    std::span<const backend::ProgramInput> all() const { return inputs_; }

    /// Once the back end has accepted their sizes.
    Digest digest() const {
        std::string parts;
        for (const backend::ProgramInput &input : inputs_)
            parts += text("{} {}", fmt::join(digestOf(input.bytes), "."), input.flags);
        return digestOf(parts);
    }

private:
    void add(std::string_view name, const uint8_t *bytes, size_t size, const char *flags,
             const ze_module_constants_t *given) {
        if (bytes == nullptr)
            fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "{} is null", name);
        if (size == 0)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "the size of {} is 0", name);
        auto &constants = constants_.emplace_back();
        for (uint32_t i = 0; given != nullptr && i < given->numConstants; ++i) {
            if (given->pConstantIds == nullptr || given->pConstantValues == nullptr ||
                given->pConstantValues[i] == nullptr)
                fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER,
                     "the id or value of specialization constant {} is null", i);
            constants.push_back({given->pConstantIds[i], given->pConstantValues[i]});
        }
        inputs_.push_back(
            {{reinterpret_cast<const char *>(bytes), size}, flags != nullptr ? flags : "", constants});
    }

    std::vector<backend::ProgramInput> inputs_;
    std::vector<std::vector<backend::SpecializationConstant>> constants_;
};

void *addressOf(const Symbol &symbol) {
    return std::bit_cast<void *>(symbol.address);
}

} // namespace

Module::Module(Device &device, std::shared_ptr<const backend::Program> program, const Digest &uuid)
    : device_(device),
      program_(std::move(program)),
      uuid_(uuid),
      linkage_{{{program_, {}}}, needsLinking() ? nullptr : program_} {
    uint32_t position = 0;
    for (const backend::KernelInfo &kernel : program_->info().kernels)
        kernelsByName_.emplace(kernel.name, position++);
    for (const Symbol &symbol : program_->info().symbols)
        symbolsByName_.emplace(symbol.name, &symbol);
}

uint32_t Module::findKernel(std::string_view name) const {
    const auto found = kernelsByName_.find(name);
    if (found == kernelsByName_.end())
        fail(ZE_RESULT_ERROR_INVALID_KERNEL_NAME, "the module has no kernel named {}", quote(name));
    return found->second;
}

const Symbol *Module::findSymbol(std::string_view name) const {
    const auto found = symbolsByName_.find(name);
    return found != symbolsByName_.end() ? found->second : nullptr;
}

bool Module::needsLinking() const {
    return std::ranges::any_of(program_->info().imports, &backend::Import::required);
}

Module::Linkage Module::linkage() const {
    const std::lock_guard lock(mutex_);
    return linkage_;
}

void Module::setLinkage(Linkage linkage) {
    const std::lock_guard lock(mutex_);
    linkage_ = std::move(linkage);
}

std::shared_ptr<const backend::Program> Module::runnable() const {
    const std::lock_guard lock(mutex_);
    if (!linkage_.runnable)
        fail(ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED,
             "the module imports {}; zeModuleDynamicLink must link it with a module that exports that",
             quote(std::ranges::find(program_->info().imports, true, &backend::Import::required)->name));
    return linkage_.runnable;
}

void BuildLog::record(ze_module_build_log_handle_t *log, const std::function<std::string()> &work) {
    if (log == nullptr) {
        work();
        return;
    }
    *log = nullptr;
    try {
        *log = createObject<BuildLog>(work());
    } catch (const Error &error) {
        *log = createObject<BuildLog>(error.what());
        throw;
    }
}

backend::Translation translateSource(Device &device, const ze_module_desc_t &desc) {
    const Inputs inputs(desc);
    if (desc.format != backend::openClFormat || inputs.all().size() != 1)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "desc must have one source of OpenCL C, whose format is 3");
    return device.backend().translate(inputs.all()[0], headersOf(desc));
}

void zeModuleCreate(Context &context, Device &device, const ze_module_desc_t &desc,
                    ze_module_handle_t &handle, ze_module_build_log_handle_t *log) {
    if (desc.format > ZE_MODULE_FORMAT_NATIVE && desc.format != backend::openClFormat)
        fail(ZE_RESULT_ERROR_INVALID_ENUMERATION,
             "desc->format is {:#x}; it must be SPIR-V (0), native (1) or OpenCL C (3)",
             static_cast<uint32_t>(desc.format));
    std::unique_ptr<Module> module;
    BuildLog::record(log, [&] {
        const Inputs inputs(desc);
        auto program =
            context.requireMember(device).backend().build({desc.format, inputs.all(), headersOf(desc)});
        // Only the compiler has seen all the files of a source.
        const Digest uuid =
            desc.format == backend::openClFormat ? digestOf(program->nativeBinary()) : inputs.digest();
        module = std::make_unique<Module>(device, std::move(program), uuid);
        return std::string(module->program().log());
    });
    handle = module.release()->handle();
}

void zeModuleDestroy(Module &module) {
    destroyObject(module);
}

void zeModuleGetKernelNames(Module &module, uint32_t &count, const char **names) {
    enumerate(count, names, module.program().info().kernels,
              [](const char *&name, const backend::KernelInfo &kernel) { name = kernel.name.c_str(); });
}

void zeModuleGetProperties(Module &module, ze_module_properties_t &properties) {
    properties.flags = module.needsLinking() ? ZE_MODULE_PROPERTY_FLAG_IMPORTS : 0;
}

void zeModuleGetNativeBinary(Module &module, size_t &size, uint8_t *buffer) {
    const std::string binary = module.program().nativeBinary();
    if (buffer != nullptr && size != 0 && size < binary.size())
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the buffer has {} bytes, and the native binary {}", size,
             binary.size());
    if (buffer != nullptr && size != 0)
        std::ranges::copy(binary, buffer);
    size = binary.size();
}

void zeModuleGetGlobalPointer(Module &module, const char *name, size_t *size, void **pointer) {
    const Symbol *symbol = module.findSymbol(name);
    if (symbol == nullptr || symbol->kind != Symbol::Kind::Variable)
        fail(ZE_RESULT_ERROR_INVALID_GLOBAL_NAME, "the module has no global variable named {}", quote(name));
    if (size != nullptr)
        *size = symbol->size;
    if (pointer != nullptr)
        *pointer = addressOf(*symbol);
}

void zeModuleGetFunctionPointer(Module &module, const char *name, void *&pointer) {
    const Symbol *symbol = module.findSymbol(name);
    if (symbol == nullptr || symbol->kind != Symbol::Kind::Function)
        fail(ZE_RESULT_ERROR_INVALID_FUNCTION_NAME, "the module exports no function named {}", quote(name));
    pointer = addressOf(*symbol);
}

void zeModuleBuildLogDestroy(BuildLog &log) {
    destroyObject(log);
}

void zeModuleBuildLogGetString(BuildLog &log, size_t &size, char *buffer) {
    returnString(size, buffer, log.contents());
}

} // namespace nadir::core
