/* What a program can know of Nadir beyond the Level Zero headers. */
#ifndef NADIR_NADIR_H
#define NADIR_NADIR_H

#include <level_zero/ze_api.h>

#define NADIR_VERSION_MAJOR 0
#define NADIR_VERSION_MINOR 1
#define NADIR_VERSION_PATCH 0

#define NADIR_QUOTE_TOKENS(tokens) #tokens
#define NADIR_QUOTE(macro) NADIR_QUOTE_TOKENS(macro)

/* The end of zes_device_properties_t::driverVersion. */
#define NADIR_VERSION_STRING                                                                                 \
    NADIR_QUOTE(NADIR_VERSION_MAJOR) "." NADIR_QUOTE(NADIR_VERSION_MINOR) "." NADIR_QUOTE(NADIR_VERSION_PATCH)

/* The build of Intel's driver that Nadir is compatible with. Clients choose their paths by it. */
#define NADIR_COMPATIBLE_BUILD 38921

/* ze_driver_properties_t::driverVersion, as Intel's driver forms it. */
#define NADIR_DRIVER_VERSION (0x01030000 + NADIR_COMPATIBLE_BUILD)

/* zeDriverGetExtensionFunctionAddress gives this function by this name. It gives NADIR_VERSION_STRING of the
 * driver that is loaded. */
#define NADIR_DRIVER_GET_VERSION_NAME "nadirDriverGetVersion"
/* NOLINTNEXTLINE(modernize-use-using, readability-identifier-naming) */
typedef const char *(ZE_APICALL *nadir_pfnDriverGetVersion_t)(void);

/* ze_device_properties_t::deviceId of the device that is the host's CPU. No Intel GPU has this id. */
#define NADIR_HOST_DEVICE_ID 0xC0DE

/* A build flag: compile without vectorizing, one work-item at a time. Only the host device heeds it. */
#define NADIR_BUILD_FLAG_ONE_LANE "-nadir-one-lane"

/* What lies at a sampled address. The strings live as long as the module. */
typedef struct nadir_code_location_t { /* NOLINT(modernize-use-using, readability-identifier-naming) */
    /* The kernel, or the function where kernels share it. */
    const char *function;
    /* In bytes, from the start of its code. */
    uint64_t offset;
    /* "" and 0 where the module has no debug information. */
    const char *file;
    uint32_t line;
} nadir_code_location_t;

/* zeDriverGetExtensionFunctionAddress gives this function by this name. `address` is a value of a metric of
 * type ZET_METRIC_TYPE_IP. The result is ZE_RESULT_ERROR_NOT_AVAILABLE if it is not in the module's code. */
#define NADIR_MODULE_LOCATE_ADDRESS_NAME "nadirModuleLocateAddress"
/* NOLINTNEXTLINE(modernize-use-using, readability-identifier-naming) */
typedef ze_result_t(ZE_APICALL *nadir_pfnModuleLocateAddress_t)(ze_module_handle_t module, uint64_t address,
                                                                nadir_code_location_t *location);

/* zeDriverGetExtensionFunctionAddress gives this function by this name. It does the first half of
 * zeModuleCreate: it compiles the OpenCL C of `desc` to SPIR-V, and passes that to `receive` before it
 * returns. `log` may be null. */
#define NADIR_DEVICE_TRANSLATE_SOURCE_NAME "nadirDeviceTranslateSource"
/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */
typedef void(ZE_APICALL *nadir_pfnReceiveSpirv_t)(void *userData, const void *spirv, size_t size);
typedef ze_result_t(ZE_APICALL *nadir_pfnDeviceTranslateSource_t)(ze_device_handle_t device,
                                                                  const ze_module_desc_t *desc,
                                                                  nadir_pfnReceiveSpirv_t receive,
                                                                  void *userData,
                                                                  ze_module_build_log_handle_t *log);
/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* zeDriverGetExtensionFunctionAddress gives this function by this name. In a launch, get_work_dim() counts up
 * to the last dimension that has more than one work-item. This sets the least that it gives, from 1 to 3. */
#define NADIR_KERNEL_SET_DIMENSIONS_NAME "nadirKernelSetDimensions"
/* NOLINTNEXTLINE(modernize-use-using, readability-identifier-naming) */
typedef ze_result_t(ZE_APICALL *nadir_pfnKernelSetDimensions_t)(ze_kernel_handle_t kernel,
                                                                uint32_t dimensions);

#endif
