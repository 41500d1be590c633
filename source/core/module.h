#pragma once

#include "core/context.h"

#include <array>

namespace nadir::core {

/// The driver's extensions that concern modules and kernels.
inline constexpr auto moduleExtensions = std::to_array<ze_driver_extension_properties_t>({
    {ZE_FLOAT_ATOMICS_EXT_NAME, ZE_FLOAT_ATOMICS_EXT_VERSION_1_0},
    {ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME, ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_VERSION_1_0},
});

/// Immutable. Its kernels and their launches share the program, so they outlive it safely.
class Module : public Object<Module, ze_module_handle_t> {
public:
    static constexpr const char *noun = "a module";

    Module(Device &device, std::shared_ptr<const backend::Program> program);

    Device &device() const { return device_; }
    const std::shared_ptr<const backend::Program> &program() const { return program_; }

    /// The kernel's position in the program. Throws if there is none of that name.
    uint32_t findKernel(std::string_view name) const;

private:
    Device &device_;
    std::shared_ptr<const backend::Program> program_;
    std::unordered_map<std::string_view, uint32_t> kernelsByName_;
};

class BuildLog : public Object<BuildLog, ze_module_build_log_handle_t> {
public:
    static constexpr const char *noun = "a build log";

    explicit BuildLog(std::string contents) : contents_(std::move(contents)) {}

    const std::string &contents() const { return contents_; }

private:
    std::string contents_;
};

} // namespace nadir::core
