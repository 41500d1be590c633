#pragma once

#include "compiler/native_binary.h"
#include "opencl/context.h"
#include "opencl/reflection.h"

namespace nadir::opencl {

/// What a program is for one device at some stage. Objects and libraries are SPIR-V, which only the last link
/// compiles for the device.
struct Binary {
    /// Takes what encode() gives, or a native binary of Level Zero's. Throws an Error if it is damaged.
    static Binary decode(std::string_view bytes);
    /// One of Nadir's native binaries, whose `compiler` names the type (docs/opencl.md).
    std::string encode() const;

    cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
    std::vector<compiler::NativeBinary::Module> modules;
    /// The device's own native binary, in an executable that the application has given.
    std::string native;

    // These are there once an executable has been built.
    Owned<ze_module_handle_t> module;
    Reflection reflection;
};

/// Any thread may use it.
class Program : public Object<Program, cl_program>, public Counted {
public:
    static constexpr const char *noun = "a program";
    static constexpr cl_int invalid = CL_INVALID_PROGRAM;

    /// What it was created with. One from binaries or from a link has neither.
    struct Text {
        std::optional<std::string> source;
        std::optional<std::string> spirv;
    };

    /// For one device.
    struct Build {
        cl_build_status status = CL_BUILD_NONE;
        std::string options;
        std::string log;
        /// It may be null, and is replaced instead of changed.
        std::shared_ptr<const Binary> binary;

        bool isExecutable() const { return binary && binary->module; }
    };

    /// The values of specialization constants, by their ids.
    using Constants = std::map<uint32_t, std::array<std::byte, sizeof(uint64_t)>>;

    Program(Context &context, std::vector<Ref<Device>> devices, Text text);

    Context &context() const { return *context_; }
    const std::vector<Ref<Device>> &devices() const { return devices_; }
    const Text &text() const { return text_; }

    /// The position in devices(). Refuses any other device.
    size_t indexOf(const Device &device) const;
    Build build(size_t index) const;
    void setBuild(size_t index, Build build);
    /// Marks the builds as in progress. Refuses if one is already, or if the program has kernels.
    void startBuilds(std::span<const size_t> indices);

    void setConstant(uint32_t id, size_t size, const void *value);
    Constants constants() const;

    struct Executable {
        const Device *device;
        std::shared_ptr<const Binary> binary;
    };
    /// Refuses if there is none. The program is not built again while a copy of `lease` exists.
    std::vector<Executable> executables(std::shared_ptr<const void> *lease = nullptr) const;

private:
    Ref<Context> context_;
    std::vector<Ref<Device>> devices_;
    Text text_;

    mutable std::mutex mutex_;
    std::vector<Build> builds_;
    Constants constants_;
    /// Of `text_.spirv`, once a constant has been set.
    std::optional<Reflection> reflection_;
    const std::shared_ptr<const void> lease_ = std::make_shared<char>();
};

} // namespace nadir::opencl
