// Programs and their queries. build.cpp compiles them.

#include "opencl/program.h"

#include "compiler/spirv.h"
#include "compiler/stored_modules.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

/// Users keep binaries, so these never change.
constexpr std::pair<cl_program_binary_type, std::string_view> binaryTypes[] = {
    {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, "OpenCL object"},
    {CL_PROGRAM_BINARY_TYPE_LIBRARY, "OpenCL library"},
    {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, "OpenCL executable"},
};

Ref<Program> clCreateProgramWithSource(Context &context, cl_uint count, const char **strings,
                                       const size_t *lengths) {
    std::string source;
    requiredList(count, strings, "strings");
    for (cl_uint i = 0; i < count; ++i) {
        requirePointer(strings[i], "one of the strings");
        const size_t length = lengths != nullptr && lengths[i] != 0 ? lengths[i] : std::strlen(strings[i]);
        if (length > compiler::maxSpirvBytes - source.size())
            refuse(CL_INVALID_VALUE, "the source has over {} bytes", compiler::maxSpirvBytes);
        source.append(strings[i], length);
    }
    return make<Program>(context, context.devices(), Program::Text{std::move(source)});
}

Ref<Program> clCreateProgramWithIL(Context &context, const void *il, size_t length) {
    requirePointer(il, "il");
    const std::string_view spirv(static_cast<const char *>(il), length);
    try {
        compiler::prepareSpirv(spirv, {});
    } catch (const Error &error) {
        refuse(CL_INVALID_VALUE, "{}", error.what());
    }
    return make<Program>(context, context.devices(), Program::Text{.spirv = std::string(spirv)});
}

Ref<Program> clCreateProgramWithBinary(Context &context, cl_uint count, const cl_device_id *handles,
                                       const size_t *lengths, const unsigned char **binaries,
                                       cl_int *statuses) {
    std::vector<Ref<Device>> devices;
    for (auto *handle : requiredList(count, handles, "device_list"))
        devices.emplace_back(&context.requireMember(objectOf<Device>(handle)));
    requirePointer(lengths, "lengths");
    requirePointer(static_cast<const void *>(binaries), "binaries");
    Ref<Program> program = make<Program>(context, std::move(devices), Program::Text{});
    std::optional<Refusal> refusal;
    for (cl_uint i = 0; i < count; ++i) {
        cl_int status = CL_SUCCESS;
        try {
            if (lengths[i] == 0 || binaries[i] == nullptr)
                refuse(CL_INVALID_VALUE, "it is null or empty");
            program->setBuild(i, {.binary = std::make_shared<Binary>(Binary::decode(
                                      {reinterpret_cast<const char *>(binaries[i]), lengths[i]}))});
        } catch (const std::runtime_error &error) {
            status = lengths[i] == 0 || binaries[i] == nullptr ? CL_INVALID_VALUE : CL_INVALID_BINARY;
            refusal.emplace(status, text("binary {}: {}", i, error.what()));
        }
        if (statuses != nullptr)
            statuses[i] = status;
    }
    if (refusal)
        throw Refusal(*refusal);
    return program;
}

void clSetProgramSpecializationConstant(Program &program, cl_uint id, size_t size, const void *value) {
    program.setConstant(id, size, value);
}

std::string encodedBinary(const Program &program, size_t index) {
    const std::shared_ptr<const Binary> binary = program.build(index).binary;
    return binary ? binary->encode() : "";
}

/// The application's array says where each device's binary goes.
void giveBinaries(const Program &program, const Query &query) {
    if (!query.announce(program.devices().size() * sizeof(char *)))
        return;
    for (size_t index = 0; index < program.devices().size(); ++index)
        if (char *to = static_cast<char **>(query.value)[index]; to != nullptr)
            std::ranges::copy(encodedBinary(program, index), to);
}

void clGetProgramInfo(Program &program, cl_program_info name, Query query) {
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return query.give<cl_uint>(program.references());
    case CL_PROGRAM_CONTEXT:
        return query.give<cl_context>(program.context().handle());
    case CL_PROGRAM_NUM_DEVICES:
        return query.give<cl_uint>(static_cast<cl_uint>(program.devices().size()));
    case CL_PROGRAM_DEVICES:
        return query.giveAll(handlesOf(program.devices()));
    case CL_PROGRAM_SOURCE:
        return query.giveText(program.text().source.value_or(""));
    case CL_PROGRAM_IL:
        return query.giveAll(program.text().spirv.value_or(""));
    case CL_PROGRAM_BINARIES:
        return giveBinaries(program, query);
    case CL_PROGRAM_BINARY_SIZES: {
        std::vector<size_t> sizes(program.devices().size());
        for (size_t index = 0; index < sizes.size() && query.value != nullptr; ++index)
            sizes[index] = encodedBinary(program, index).size();
        return query.giveAll(sizes);
    }
    case CL_PROGRAM_NUM_KERNELS:
        return query.give<size_t>(program.executables()[0].binary->reflection.kernels.size());
    case CL_PROGRAM_KERNEL_NAMES: {
        const std::shared_ptr<const Binary> binary = program.executables()[0].binary;
        std::string names;
        for (const Signature &kernel : binary->reflection.kernels)
            names.append(names.empty() ? "" : ";").append(kernel.name);
        return query.giveText(names);
    }
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return query.give<cl_bool>(CL_FALSE);
    default:
        refuseQuery(name);
    }
}

void clGetProgramBuildInfo(Program &program, Device &device, cl_program_build_info name, Query query) {
    const Program::Build build = program.build(program.indexOf(device));
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return query.give<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return query.giveText(build.options);
    case CL_PROGRAM_BUILD_LOG:
        return query.giveText(build.log);
    case CL_PROGRAM_BINARY_TYPE:
        return query.give<cl_program_binary_type>(build.binary ? build.binary->type
                                                               : CL_PROGRAM_BINARY_TYPE_NONE);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return query.give<size_t>(build.binary ? build.binary->reflection.variableBytes : 0);
    default:
        refuseQuery(name);
    }
}

} // namespace

Binary Binary::decode(std::string_view bytes) {
    Binary binary{CL_PROGRAM_BINARY_TYPE_EXECUTABLE, compiler::modulesIn(bytes), std::string(bytes)};
    if (compiler::isForIntelGpus(bytes))
        return binary;
    compiler::NativeBinary stored = compiler::decodeNativeBinary(bytes);
    for (const auto &[type, name] : binaryTypes) {
        if (stored.compiler == name) {
            binary.type = type;
            binary.native = stored.code;
        }
    }
    return binary;
}

std::string Binary::encode() const {
    compiler::NativeBinary stored{modules, "", native};
    for (const auto &[known, name] : binaryTypes)
        if (known == type)
            stored.compiler = name;
    if (size_t size = 0; module) {
        check(ze.ModuleGetNativeBinary(module.get(), &size, nullptr));
        stored.code.resize(size);
        check(ze.ModuleGetNativeBinary(module.get(), &size, reinterpret_cast<uint8_t *>(stored.code.data())));
    }
    return compiler::encode(stored);
}

Program::Program(Context &context, std::vector<Ref<Device>> devices, Text text)
    : context_(&context), devices_(std::move(devices)), text_(std::move(text)), builds_(devices_.size()) {}

size_t Program::indexOf(const Device &device) const {
    for (const Device *whole = &device; whole != nullptr; whole = whole->parent().get())
        if (const auto found = std::ranges::find(devices_, whole, &Ref<Device>::get); found != devices_.end())
            return found - devices_.begin();
    refuse(CL_INVALID_DEVICE, "{} is not among the program's devices", quote(device.facts().device.name));
}

Program::Build Program::build(size_t index) const {
    const std::lock_guard lock(mutex_);
    return builds_[index];
}

void Program::setBuild(size_t index, Build build) {
    const std::lock_guard lock(mutex_);
    builds_[index] = std::move(build);
}

void Program::startBuilds(std::span<const size_t> indices) {
    const std::lock_guard lock(mutex_);
    if (lease_.use_count() > 1)
        refuse(CL_INVALID_OPERATION, "the program has kernels; release them first");
    for (const size_t index : indices)
        if (builds_[index].status == CL_BUILD_IN_PROGRESS)
            refuse(CL_INVALID_OPERATION, "another thread is building the program");
    for (const size_t index : indices)
        builds_[index].status = CL_BUILD_IN_PROGRESS;
}

void Program::setConstant(uint32_t id, size_t size, const void *value) {
    if (!text_.spirv)
        refuse(CL_INVALID_PROGRAM, "the program was not created from SPIR-V");
    const std::lock_guard lock(mutex_);
    if (!reflection_) {
        Reflection reflection;
        reflection.add(*text_.spirv);
        reflection_ = std::move(reflection);
    }
    const auto known = reflection_->constants.find(id);
    if (known == reflection_->constants.end())
        refuse(CL_INVALID_SPEC_ID, "the module has no specialization constant {}", id);
    requirePointer(value, "spec_value");
    if (size != known->second || size > sizeof(uint64_t))
        refuse(CL_INVALID_VALUE, "spec_size is {}, but constant {} has {} bytes", size, id, known->second);
    std::memcpy(constants_[id].data(), value, size);
}

Program::Constants Program::constants() const {
    const std::lock_guard lock(mutex_);
    return constants_;
}

std::vector<Program::Executable> Program::executables(std::shared_ptr<const void> *lease) const {
    const std::lock_guard lock(mutex_);
    std::vector<Executable> found;
    for (size_t index = 0; index < builds_.size(); ++index)
        if (builds_[index].status == CL_BUILD_SUCCESS && builds_[index].isExecutable())
            found.push_back({devices_[index].get(), builds_[index].binary});
    if (found.empty())
        refuse(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    if (lease != nullptr)
        *lease = lease_;
    return found;
}

void bindPrograms(EntryPoints &entries) {
    BIND(clCreateProgramWithSource);
    BIND(clCreateProgramWithIL);
    BIND_EXTENSION_AS(clCreateProgramWithILKHR, clCreateProgramWithIL);
    BIND(clCreateProgramWithBinary);
    BIND(clSetProgramSpecializationConstant);
    BIND_AS(clRetainProgram, retainObject<Program>);
    BIND_AS(clReleaseProgram, releaseObject<Program>);
    BIND(clGetProgramInfo);
    BIND(clGetProgramBuildInfo);
}

} // namespace nadir::opencl
