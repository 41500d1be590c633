// The driver, which this library calls as the loader would. So an OpenCL program needs no Level Zero loader,
// and never gets another driver.
#pragma once

#include "opencl/errors.h"

#include <nadir/intel_extensions.h>
#include <nadir/nadir.h>

#include <memory>
#include <vector>

namespace nadir::opencl {

// clang-format off
#define NADIR_LEVEL_ZERO_FUNCTIONS(F) \
    F(CommandListAppendBarrier) F(CommandListAppendHostFunction) F(CommandListAppendImageCopyFromMemoryExt) \
    F(CommandListAppendImageCopyRegion) F(CommandListAppendImageCopyToMemoryExt) \
    F(CommandListAppendLaunchKernel) F(CommandListAppendMemoryCopy) F(CommandListAppendMemoryCopyRegion) \
    F(CommandListAppendMemoryFill) F(CommandListAppendMemoryPrefetch) F(CommandListCreateImmediate) \
    F(CommandListDestroy) F(CommandListHostSynchronize) F(ContextCreateEx) F(ContextDestroy) \
    F(DeviceCanAccessPeer) F(DeviceGet) F(DeviceGetCacheProperties) F(DeviceGetComputeProperties) \
    F(DeviceGetImageProperties) F(DeviceGetMemoryAccessProperties) F(DeviceGetMemoryProperties) \
    F(DeviceGetModuleProperties) F(DeviceGetProperties) F(DeviceGetSubDevices) \
    F(DeviceGetVectorWidthPropertiesExt) F(DevicePciGetPropertiesExt) F(DriverGetLastErrorDescription) \
    F(DriverGetProperties) F(EventCounterBasedCreate) F(EventDestroy) F(EventHostSynchronize) \
    F(EventQueryKernelTimestampsExt) F(ImageCreate) F(ImageDestroy) F(ImageGetProperties) F(KernelCreate) \
    F(KernelDestroy) F(KernelGetProperties) F(KernelGetSourceAttributes) F(KernelSetArgumentValue) \
    F(KernelSetGlobalOffsetExp) F(KernelSetGroupSize) F(KernelSetIndirectAccess) F(KernelSuggestGroupSize) \
    F(MemAllocDevice) F(MemAllocHost) F(MemAllocShared) F(MemFreeExt) F(MemGetAddressRange) \
    F(MemGetAllocProperties) F(ModuleBuildLogDestroy) F(ModuleBuildLogGetString) F(ModuleCreate) \
    F(ModuleDestroy) F(ModuleDynamicLink) F(ModuleGetNativeBinary) F(ModuleGetProperties) F(SamplerCreate) \
    F(SamplerDestroy)
// clang-format on

/// Each member is the Level Zero function of that name.
struct LevelZero {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration.
#define MEMBER(name) decltype(&::ze##name) name;
    NADIR_LEVEL_ZERO_FUNCTIONS(MEMBER)
#undef MEMBER
    nadir_pfnDeviceTranslateSource_t translateSource;
    nadir_pfnKernelSetDimensions_t setDimensions;
    /// Any one, for the sentences of errors.
    ze_driver_handle_t driver;
};
/// openDrivers() fills it in.
extern LevelZero ze;

/// Loads the driver. Empty if it has no devices.
std::vector<ze_driver_handle_t> openDrivers();

/// Of the calling thread's latest failure in the driver.
const char *driverSentence();

inline void check(ze_result_t result) {
    if (result != ZE_RESULT_SUCCESS)
        fail(result, "{}", driverSentence());
}

/// The same with a code of OpenCL's, unless the host is out of memory.
inline void check(ze_result_t result, cl_int code) {
    if (result != ZE_RESULT_SUCCESS)
        refuse(result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ? CL_OUT_OF_HOST_MEMORY : code, "{}",
               driverSentence());
}

struct Destroy {
    void operator()(ze_context_handle_t handle) const { ze.ContextDestroy(handle); }
    void operator()(ze_command_list_handle_t handle) const { ze.CommandListDestroy(handle); }
    void operator()(ze_event_handle_t handle) const { ze.EventDestroy(handle); }
    void operator()(ze_image_handle_t handle) const { ze.ImageDestroy(handle); }
    void operator()(ze_sampler_handle_t handle) const { ze.SamplerDestroy(handle); }
    void operator()(ze_module_handle_t handle) const { ze.ModuleDestroy(handle); }
    void operator()(ze_module_build_log_handle_t handle) const { ze.ModuleBuildLogDestroy(handle); }
    void operator()(ze_kernel_handle_t handle) const { ze.KernelDestroy(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

/// Calls a function whose last parameter gets a new handle.
template <class Handle, class Function, class... Arguments>
Owned<Handle> create(Function function, Arguments... arguments) {
    Handle handle = nullptr;
    check(function(arguments..., &handle));
    return Owned<Handle>(handle);
}

} // namespace nadir::opencl
