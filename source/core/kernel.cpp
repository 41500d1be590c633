#include "core/kernel.h"

#include "base/hash.h"
#include "base/structures.h"
#include "core/group_size.h"
#include "entry_points.h"

namespace nadir::core {

using backend::Extent;

KernelState Kernel::stateWith(const Extent &groupSize, const void *const *arguments) {
    const std::lock_guard lock(mutex_);
    state_.setGroupSize(groupSize);
    state_.setArguments(arguments);
    return state_;
}

void zeKernelCreate(Module &module, const ze_kernel_desc_t &desc, ze_kernel_handle_t &kernel) {
    kernel = createObject<Kernel>(module, desc.pKernelName);
}

void zeKernelDestroy(Kernel &kernel) {
    destroyObject(kernel);
}

void zeKernelSetArgumentValue(Kernel &kernel, uint32_t index, size_t size, const void *value) {
    kernel.state().setArgument(index, size, value);
}

void zexKernelGetArgumentSize(Kernel &kernel, uint32_t index, uint32_t &size) {
    const backend::Parameter &parameter = kernel.state().parameterAt(index);
    size = parameter.kind == backend::Parameter::Kind::Local ? sizeof(size_t) : parameter.size;
}

void zeKernelGetModuleHandleExt(Kernel &kernel, ze_module_handle_t &module) {
    if (!kernel.module().isAlive())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the kernel's module has been destroyed");
    module = kernel.module().as<ze_module_handle_t>();
}

void zeModuleGetDeviceHandleExt(Module &module, ze_device_handle_t &device) {
    device = module.device().handle();
}

void zeKernelSetGroupSize(Kernel &kernel, uint32_t x, uint32_t y, uint32_t z) {
    kernel.state().setGroupSize({x, y, z});
}

void zeKernelSuggestGroupSize(Kernel &kernel, uint32_t globalX, uint32_t globalY, uint32_t globalZ,
                              uint32_t &x, uint32_t &y, uint32_t &z) {
    const Extent size =
        suggestGroupSize({globalX, globalY, globalZ}, kernel.info(), kernel.device().description().compute);
    std::tie(x, y, z) = std::tuple_cat(size);
}

void zeKernelSuggestMaxCooperativeGroupCount(Kernel &kernel, uint32_t &count) {
    count = kernel.device().description().cooperativeGroups;
}

void zeKernelSetGlobalOffsetExp(Kernel &kernel, uint32_t x, uint32_t y, uint32_t z) {
    kernel.state().setGlobalOffset({x, y, z});
}

// A hint. No device here lets a kernel divide a cache.
void zeKernelSetCacheConfig(Kernel &, ze_cache_config_flags_t) {}

// A hint. Devices report that they support none of its policies.
void zeKernelSchedulingHintExp(Kernel &, ze_scheduling_hint_exp_desc_t &) {}

void zeKernelGetSourceAttributes(Kernel &kernel, uint32_t &size, char **buffer) {
    returnString(size, buffer != nullptr ? *buffer : nullptr, kernel.info().attributes);
}

void zeKernelSetIndirectAccess(Kernel &kernel, ze_kernel_indirect_access_flags_t flags) {
    kernel.state().setIndirectAccess(flags);
}

void zeKernelGetIndirectAccess(Kernel &kernel, ze_kernel_indirect_access_flags_t &flags) {
    flags = kernel.state().indirectAccess();
}

void zeKernelGetName(Kernel &kernel, size_t &size, char *name) {
    returnString(size, name, kernel.info().name);
}

void zeKernelGetProperties(Kernel &kernel, ze_kernel_properties_t &properties) {
    const backend::KernelInfo &info = kernel.info();
    const uint32_t largestGroup =
        std::min(info.maxGroupSize, kernel.device().description().compute.maxTotalGroupSize);
    fillOutput(properties, {
                               .numKernelArgs = static_cast<uint32_t>(info.parameters.size()),
                               .requiredGroupSizeX = info.requiredGroupSize[0],
                               .requiredGroupSizeY = info.requiredGroupSize[1],
                               .requiredGroupSizeZ = info.requiredGroupSize[2],
                               .requiredSubgroupSize = info.requiredSubGroupSize,
                               .maxSubgroupSize = info.subGroupSize,
                               .maxNumSubgroups = largestGroup / info.subGroupSize,
                               .localMemSize = static_cast<uint32_t>(kernel.state().localBytes()),
                               .privateMemSize = info.privateBytes,
                               .spillMemSize = kernel.state().spillBytes(),
                           });
    std::ranges::copy(digestOf(info.name), properties.uuid.kid);
    std::ranges::copy(kernel.moduleUuid(), properties.uuid.mid);
    fillExtension<ze_kernel_preferred_group_size_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES,
        {.preferredMultiple = info.subGroupSize});
    fillExtension<ze_kernel_max_group_size_properties_ext_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES,
        {.maxGroupSize = largestGroup});
}

} // namespace nadir::core
