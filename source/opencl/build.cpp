// Compiling, linking and building programs. Each call does its work before it returns, and then calls its
// callback.

#include "compiler/build_flags.h"
#include "compiler/spirv.h"
#include "compiler/stored_modules.h"
#include "opencl/features.h"
#include "opencl/program.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

using Module = compiler::NativeBinary::Module;
using BuildCallback = void(CL_CALLBACK *)(cl_program, void *);

/// Programs give these to any compiler, as no result depends on them.
bool isHint(std::string_view flag) {
    return flag == "-enable-link-options" ||
           std::ranges::any_of(std::array{"-cl-nv-", "-cl-intel-", "-ze-", "-O", "-W", "-f"},
                               [&](const char *start) { return flag.starts_with(start); });
}

struct Options {
    /// Refuses with `code` flags that cannot be read.
    Options(const char *flags, cl_int code) : given(flags != nullptr ? flags : "") {
        try {
            parsed.emplace(given);
        } catch (const Error &error) {
            refuse(code, "{}", error.what());
        }
        if (!parsed->obstacle.empty())
            refuse(code, "{}", parsed->obstacle);
        if (const auto unknown = std::ranges::find_if_not(parsed->ignored, isHint);
            unknown != parsed->ignored.end())
            refuse(code, "the option {} is not known", quote(*unknown));
    }

    bool has(std::string_view word) const { return std::ranges::count(split(given, whitespace), word) != 0; }

    std::string given;
    std::optional<compiler::BuildFlags> parsed;
};

struct Headers {
    std::vector<const char *> sources, names;
    std::vector<size_t> sizes;
};

/// The steps for one device. One that fails adds to the log, and throws an Error.
class Builder {
public:
    Builder(Program &program, const Device &device, const Options &options, std::string &log)
        : program_(program), device_(device), flags_(*options.parsed), given_(options.given), log_(log) {}

    /// From the program's source or SPIR-V.
    Module compile(const Headers &headers) {
        log_ += flags_.warnings;
        const Program::Text &text = program_.text();
        return {text.source ? translate(*text.source, headers) : specialize(text.spirv.value_or("")),
                flags_.forDevice};
    }

    /// Makes an executable of its modules, or loads its native binary.
    void finish(Binary &binary) {
        std::vector<size_t> sizes;
        std::vector<const uint8_t *> inputs;
        std::vector<const char *> flags;
        for (const Module &module : binary.modules) {
            sizes.push_back(module.spirv.size());
            inputs.push_back(bytesOf(module.spirv));
            flags.push_back(module.flags.c_str());
            binary.reflection.add(module.spirv);
        }
        const ze_module_program_exp_desc_t all{ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                               nullptr,
                                               static_cast<uint32_t>(inputs.size()),
                                               sizes.data(),
                                               inputs.data(),
                                               flags.data()};
        const std::string native = std::exchange(binary.native, {});
        const ze_module_desc_t desc =
            native.empty() ? ze_module_desc_t{ZE_STRUCTURE_TYPE_MODULE_DESC, &all, ZE_MODULE_FORMAT_IL_SPIRV,
                                              sizes[0], inputs[0]}
                           : ze_module_desc_t{ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_NATIVE,
                                              native.size(), bytesOf(native)};
        ze_module_handle_t module = nullptr;
        logged([&](ze_module_build_log_handle_t *log) {
            const ze_result_t result =
                ze.ModuleCreate(program_.context().native(), device_.native(), &desc, &module, log);
            binary.module.reset(module);
            return result;
        });
        binary.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;

        ze_module_properties_t properties{ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
        check(ze.ModuleGetProperties(module, &properties));
        // It fails, and its log names what is not defined.
        if ((properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS) != 0)
            logged([&](ze_module_build_log_handle_t *log) { return ze.ModuleDynamicLink(1, &module, log); });
    }

private:
    static const uint8_t *bytesOf(std::string_view bytes) {
        return reinterpret_cast<const uint8_t *>(bytes.data());
    }

    std::string translate(const std::string &source, const Headers &headers) {
        const std::string flags = featureFlagsFor(device_.facts(), flags_.standard) + given_;
        const ze_module_program_headers_exp_desc_t files{ZE_STRUCTURE_TYPE_MODULE_PROGRAM_HEADERS_EXP_DESC,
                                                         nullptr,
                                                         static_cast<uint32_t>(headers.names.size()),
                                                         headers.sources.data(),
                                                         headers.sizes.data(),
                                                         headers.names.data()};
        // With its null, as an empty source is a program too.
        const ze_module_desc_t desc{ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    &files,
                                    backend::openClFormat,
                                    source.size() + 1,
                                    bytesOf(source),
                                    flags.c_str()};
        std::string spirv;
        const auto receive = [](void *to, const void *bytes, size_t size) {
            static_cast<std::string *>(to)->assign(static_cast<const char *>(bytes), size);
        };
        logged([&](ze_module_build_log_handle_t *log) {
            return ze.translateSource(device_.native(), &desc, receive, &spirv, log);
        });
        return spirv;
    }

    std::string specialize(std::string_view spirv) const {
        const Program::Constants values = program_.constants();
        std::vector<backend::SpecializationConstant> constants;
        for (const auto &[id, value] : values)
            constants.push_back({id, value.data()});
        return compiler::prepareSpirv(spirv, constants);
    }

    /// The sentence of a failure is the driver's log.
    template <class Call>
    void logged(Call call) {
        ze_module_build_log_handle_t handle = nullptr;
        const ze_result_t result = call(&handle);
        const Owned<ze_module_build_log_handle_t> owned(handle);
        if (!owned)
            return check(result);
        size_t size = 0;
        check(ze.ModuleBuildLogGetString(handle, &size, nullptr));
        std::string said(size, '\0');
        check(ze.ModuleBuildLogGetString(handle, &size, said.data()));
        said.resize(std::strlen(said.c_str()));
        if (result != ZE_RESULT_SUCCESS)
            throw Error(result, said);
        log_ += said;
    }

    Program &program_;
    const Device &device_;
    const compiler::BuildFlags &flags_;
    const std::string &given_;
    std::string &log_;
};

/// An empty list means all. A device stands for its parts too.
std::vector<size_t> chooseDevices(const Program &program, cl_uint count, const cl_device_id *handles) {
    std::vector<const Device *> named;
    for (auto *handle : optionalList(count, handles, "device_list"))
        named.push_back(program.devices()[program.indexOf(objectOf<Device>(handle))].get());
    std::vector<size_t> indices;
    for (size_t index = 0; index < program.devices().size(); ++index)
        if (named.empty() || std::ranges::any_of(named, [&](const Device *whole) {
                return program.devices()[index]->isWithin(*whole);
            }))
            indices.push_back(index);
    return indices;
}

/// Gives each device the binary that `make` returns for it. Returns the first failure, with `code`.
std::optional<Refusal> buildAll(Program &program, std::span<const size_t> indices, const Options &options,
                                cl_int code, const std::function<Binary(Builder &, size_t index)> &make) {
    std::optional<Refusal> refusal;
    std::exception_ptr exhaustion;
    program.startBuilds(indices);
    for (const size_t index : indices) {
        Program::Build build{CL_BUILD_ERROR};
        try {
            // The binary that a program was created with is all that it has.
            if (!program.text().source && !program.text().spirv)
                build.binary = program.build(index).binary;
            build.options = options.given;
            try {
                Builder builder(program, *program.devices()[index], options, build.log);
                build.binary = std::make_shared<Binary>(make(builder, index));
                build.status = CL_BUILD_SUCCESS;
            } catch (const Error &error) {
                rethrowIfExhausted(error);
                build.log += error.what();
                if (!refusal)
                    refusal.emplace(code, error.what());
            }
        } catch (...) {
            exhaustion = std::current_exception();
        }
        program.setBuild(index, std::move(build));
    }
    if (exhaustion)
        std::rethrow_exception(exhaustion);
    return refusal;
}

void conclude(const Ref<Program> &program, const std::optional<Refusal> &refusal, BuildCallback callback,
              void *userData) {
    if (callback != nullptr)
        callback(program->handle(), userData);
    if (refusal)
        throw Refusal(*refusal);
}

void clBuildProgram(Program &program, cl_uint count, const cl_device_id *devices, const char *flags,
                    BuildCallback callback, void *userData) {
    const std::vector<size_t> indices = chooseDevices(program, count, devices);
    checkUserData(callback, userData);
    const Options options(flags, CL_INVALID_BUILD_OPTIONS);
    const bool hasText = program.text().source || program.text().spirv;
    if (!hasText && std::ranges::any_of(indices, [&](size_t index) { return !program.build(index).binary; }))
        refuse(CL_INVALID_OPERATION, "the program has neither a source nor a binary");
    const auto refusal =
        buildAll(program, indices, options, CL_BUILD_PROGRAM_FAILURE, [&](Builder &builder, size_t index) {
            Binary binary;
            if (hasText) {
                binary.modules.push_back(builder.compile({}));
            } else {
                const std::shared_ptr<const Binary> given = program.build(index).binary;
                binary.modules = given->modules;
                binary.native = given->native;
            }
            builder.finish(binary);
            return binary;
        });
    conclude(&program, refusal, callback, userData);
}

void clCompileProgram(Program &program, cl_uint count, const cl_device_id *devices, const char *flags,
                      cl_uint headerCount, const cl_program *headerPrograms, const char **headerNames,
                      BuildCallback callback, void *userData) {
    const std::vector<size_t> indices = chooseDevices(program, count, devices);
    checkUserData(callback, userData);
    optionalList(headerCount, headerNames, "header_include_names");
    Headers headers;
    for (auto *handle : optionalList(headerCount, headerPrograms, "input_headers")) {
        const std::optional<std::string> &source = objectOf<Program>(handle).text().source;
        if (!source)
            refuse(CL_INVALID_OPERATION, "header {} has no source", headers.names.size());
        requirePointer(headerNames[headers.names.size()], "the name of a header");
        headers.sources.push_back(source->c_str());
        headers.sizes.push_back(source->size());
        headers.names.push_back(headerNames[headers.names.size()]);
    }
    if (!program.text().source && !program.text().spirv)
        refuse(CL_INVALID_OPERATION, "the program has neither a source nor SPIR-V");
    const auto refusal =
        buildAll(program, indices, Options(flags, CL_INVALID_COMPILER_OPTIONS), CL_COMPILE_PROGRAM_FAILURE,
                 [&](Builder &builder, size_t) {
                     return Binary{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, {builder.compile(headers)}};
                 });
    conclude(&program, refusal, callback, userData);
}

/// What the programs have for a device. Empty if none has anything.
std::vector<Module> modulesFor(const Device &device, std::span<const Ref<Program>> programs) {
    std::vector<Module> modules;
    size_t lacking = 0;
    for (const Ref<Program> &program : programs) {
        const bool hasDevice = std::ranges::any_of(
            program->devices(), [&](const Ref<Device> &own) { return device.isWithin(*own); });
        const Program::Build build = hasDevice ? program->build(program->indexOf(device)) : Program::Build{};
        if (build.status == CL_BUILD_IN_PROGRESS)
            refuse(CL_INVALID_OPERATION, "another thread is building one of the programs");
        if (build.binary && build.binary->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
            std::ranges::copy(build.binary->modules, std::back_inserter(modules));
        else
            ++lacking;
    }
    if (lacking != 0 && !modules.empty())
        refuse(CL_INVALID_OPERATION, "{} of the programs are no compiled object or library for {}", lacking,
               quote(device.facts().device.name));
    return modules;
}

Outcome<Program> clLinkProgram(Context &context, cl_uint count, const cl_device_id *handles,
                               const char *flags, cl_uint programCount, const cl_program *programHandles,
                               BuildCallback callback, void *userData) {
    std::vector<Ref<Device>> devices = count == 0 ? context.devices() : std::vector<Ref<Device>>();
    for (auto *handle : optionalList(count, handles, "device_list"))
        devices.emplace_back(&context.requireMember(objectOf<Device>(handle)));
    std::vector<Ref<Program>> inputs;
    for (auto *handle : requiredList(programCount, programHandles, "input_programs"))
        inputs.emplace_back(&objectOf<Program>(handle));
    checkUserData(callback, userData);
    const Options options(flags, CL_INVALID_LINKER_OPTIONS);
    const bool isLibrary = options.has("-create-library");
    if (options.has("-enable-link-options") && !isLibrary)
        refuse(CL_INVALID_LINKER_OPTIONS, "-enable-link-options needs -create-library");

    std::vector<std::vector<Module>> modules;
    std::vector<size_t> indices;
    for (const Ref<Device> &device : devices)
        if (!modules.emplace_back(modulesFor(*device, inputs)).empty())
            indices.push_back(modules.size() - 1);
    if (indices.empty())
        refuse(CL_INVALID_OPERATION, "none of the programs is a compiled object or a library");

    const Ref<Program> program = make<Program>(context, std::move(devices), Program::Text{});
    // The other options of a link only allow what would make results less exact.
    const auto refusal =
        buildAll(*program, indices, options, CL_LINK_PROGRAM_FAILURE, [&](Builder &builder, size_t index) {
            Binary binary{CL_PROGRAM_BINARY_TYPE_LIBRARY, std::move(modules[index])};
            compiler::refuseDuplicates(binary.modules);
            if (!isLibrary)
                builder.finish(binary);
            return binary;
        });
    // The callback may release the program.
    const Outcome<Program> outcome{handOut(program), refusal};
    if (callback != nullptr)
        callback(outcome.handle, userData);
    return outcome;
}

} // namespace

void bindBuilds(EntryPoints &entries) {
    BIND(clBuildProgram);
    BIND(clCompileProgram);
    BIND(clLinkProgram);
}

} // namespace nadir::opencl
