#include "api/boundary.h"
#include "core/external_memory.h"
#include "core/kernel.h"
#include "entry_points.h"

#include <nadir/nadir.h>

namespace nadir::api {
namespace {

ze_result_t ZE_APICALL locateAddress(ze_module_handle_t handle, uint64_t address,
                                     nadir_code_location_t *location) try {
    const auto &module = fromHandle<core::Module>(handle, "module");
    requireNonNull(location, ZE_RESULT_ERROR_INVALID_NULL_POINTER, "location");
    const auto program = module.linkage().runnable;
    const auto found = program ? program->locate(address) : std::nullopt;
    // A profiler asks each module in turn, so this is an answer and no failure.
    if (!found)
        return ZE_RESULT_ERROR_NOT_AVAILABLE;
    *location = {found->function, found->offset, found->file, found->line};
    return ZE_RESULT_SUCCESS;
} catch (...) {
    return recordFailure(NADIR_MODULE_LOCATE_ADDRESS_NAME);
}

ze_result_t ZE_APICALL translateForDevice(ze_device_handle_t handle, const ze_module_desc_t *desc,
                                          nadir_pfnReceiveSpirv_t receive, void *userData,
                                          ze_module_build_log_handle_t *log) try {
    auto &device = fromHandle<core::Device>(handle, "device");
    requireNonNull(desc, ZE_RESULT_ERROR_INVALID_NULL_POINTER, "desc");
    requireNonNull(reinterpret_cast<const void *>(receive), ZE_RESULT_ERROR_INVALID_NULL_POINTER, "receive");
    core::BuildLog::record(log, [&] {
        const backend::Translation translation = core::translateSource(device, *desc);
        receive(userData, translation.spirv.data(), translation.spirv.size());
        return translation.log;
    });
    return ZE_RESULT_SUCCESS;
} catch (...) {
    return recordFailure(NADIR_DEVICE_TRANSLATE_SOURCE_NAME);
}

ze_result_t ZE_APICALL setDimensions(ze_kernel_handle_t handle, uint32_t dimensions) try {
    fromHandle<core::Kernel>(handle, "kernel").state().setLeastDimensions(dimensions);
    return ZE_RESULT_SUCCESS;
} catch (...) {
    return recordFailure(NADIR_KERNEL_SET_DIMENSIONS_NAME);
}

const char *ZE_APICALL getVersion() {
    return NADIR_VERSION_STRING;
}

} // namespace

// This is how a program reaches a function that is newer than its loader, or is Intel's or Nadir's own.
void zeDriverGetExtensionFunctionAddress(core::Driver &driver, const char *name, void *&address) {
    const std::string_view wanted = name;
    if (wanted == NADIR_MODULE_LOCATE_ADDRESS_NAME)
        address = reinterpret_cast<void *>(nadir_pfnModuleLocateAddress_t{locateAddress});
    else if (wanted == NADIR_DRIVER_GET_VERSION_NAME)
        address = reinterpret_cast<void *>(nadir_pfnDriverGetVersion_t{getVersion});
    else if (wanted == NADIR_DEVICE_TRANSLATE_SOURCE_NAME)
        address = reinterpret_cast<void *>(nadir_pfnDeviceTranslateSource_t{translateForDevice});
    else if (wanted == NADIR_KERNEL_SET_DIMENSIONS_NAME)
        address = reinterpret_cast<void *>(nadir_pfnKernelSetDimensions_t{setDimensions});
    else
        address = wanted.starts_with("zet") ? findToolFunction(wanted) : findCoreFunction(wanted);
    if (address == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "Nadir implements no function named {}", quote(name));
    core::noteLookUp(driver, wanted);
}

} // namespace nadir::api
