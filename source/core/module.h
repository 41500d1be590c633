#pragma once

#include "base/hash.h"
#include "core/context.h"

#include <nadir/intel_extensions.h>

#include <array>
#include <functional>

namespace nadir::core {

/// The driver's extensions that concern modules and kernels.
inline constexpr auto moduleExtensions = std::to_array<ze_driver_extension_properties_t>({
    {ZE_BFLOAT16_CONVERSIONS_EXT_NAME, ZE_BFLOAT16_CONVERSIONS_EXT_VERSION_1_0},
    {ZE_FLOAT_ATOMICS_EXT_NAME, ZE_FLOAT_ATOMICS_EXT_VERSION_1_0},
    {ZE_GET_KERNEL_BINARY_EXP_NAME, ZE_KERNEL_GET_BINARY_EXP_VERSION_1_0},
    {ZE_GLOBAL_OFFSET_EXP_NAME, ZE_GLOBAL_OFFSET_EXP_VERSION_1_0},
    {ZE_INTEL_KERNEL_GET_PROGRAM_BINARY_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
    {ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME, ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_VERSION_1_0},
    {ZE_LINKAGE_INSPECTION_EXT_NAME, ZE_LINKAGE_INSPECTION_EXT_VERSION_1_0},
    {ZE_LINKONCE_ODR_EXT_NAME, ZE_LINKONCE_ODR_EXT_VERSION_1_0},
    {ZE_MODULE_PROGRAM_EXP_NAME, ZE_MODULE_PROGRAM_EXP_VERSION_1_0},
    {ZE_SUBGROUPS_EXT_NAME, ZE_SUBGROUP_EXT_VERSION_1_0},
});

/// Any thread may use it. Its kernels and their launches share the program, so they outlive it safely.
class Module : public Object<Module, ze_module_handle_t> {
public:
    static constexpr const char *noun = "a module";

    Module(Device &device, std::shared_ptr<const backend::Program> program, const Digest &uuid);

    Device &device() const { return device_; }
    const Digest &uuid() const { return uuid_; }
    /// As it was built, whether or not it has been linked since.
    const backend::Program &program() const { return *program_; }

    /// The kernel's position in the program. Throws if there is none of that name.
    uint32_t findKernel(std::string_view name) const;
    /// Null if there is none of that name.
    const backend::Symbol *findSymbol(std::string_view name) const;

    /// Whether it was built with imports that its kernels cannot do without.
    bool needsLinking() const;

    /// What zeModuleDynamicLink has made of it.
    struct Linkage {
        /// The module's own program, then every one that it reaches through imports.
        std::vector<backend::LinkPart> parts;
        /// Null while it needs linking and has not had it.
        std::shared_ptr<const backend::Program> runnable;
    };
    Linkage linkage() const;
    void setLinkage(Linkage linkage);

    /// The program whose kernels can run. Throws if the module has yet to be linked.
    std::shared_ptr<const backend::Program> runnable() const;

private:
    Device &device_;
    std::shared_ptr<const backend::Program> program_;
    const Digest uuid_;
    std::unordered_map<std::string_view, uint32_t> kernelsByName_;
    std::unordered_map<std::string_view, const backend::Symbol *> symbolsByName_;
    mutable std::mutex mutex_;
    Linkage linkage_;
};

class BuildLog : public Object<BuildLog, ze_module_build_log_handle_t> {
public:
    static constexpr const char *noun = "a build log";

    explicit BuildLog(std::string contents) : contents_(std::move(contents)) {}

    const std::string &contents() const { return contents_; }

    /// Runs `work`. If `log` is not null, it gets the text that `work` returns, or the sentence of its Error.
    static void record(ze_module_build_log_handle_t *log, const std::function<std::string()> &work);

private:
    std::string contents_;
};

/// For nadirDeviceTranslateSource.
backend::Translation translateSource(Device &device, const ze_module_desc_t &desc);

} // namespace nadir::core
