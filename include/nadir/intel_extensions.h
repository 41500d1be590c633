/* The functions and structures beyond the specification that clients of Intel's driver use, and that Nadir
 * has. Names, values and layouts are the same as in Intel's headers, so include either those or this one.
 *
 * No library exports the functions: zeDriverGetExtensionFunctionAddress gives each by its name. The build
 * generates their thunks from this file. A pointer may be null only where it is NADIR_OPTIONAL. */
#ifndef NADIR_INTEL_EXTENSIONS_H
#define NADIR_INTEL_EXTENSIONS_H

#include <level_zero/ze_api.h>

#define NADIR_OPTIONAL

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming, modernize-macro-to-enum) */

/* The version. */

#define ZE_INTEL_GET_DRIVER_VERSION_STRING_EXP_NAME "ZE_intel_get_driver_version_string"

/* Gives "API_MAJOR.API_MINOR.BUILD". If *pSize is 0, it is set to the length. Otherwise up to *pSize bytes
 * are written, with a terminating null only if there is room for one. */
ze_result_t ZE_APICALL zeIntelGetDriverVersionString(ze_driver_handle_t hDriver,
                                                     NADIR_OPTIONAL char *pVersion, size_t *pSize);

/* Device properties. */

#define ZE_INTEL_DEVICE_MODULE_DP_PROPERTIES_EXP_NAME "ZE_intel_experimental_device_module_dp_properties"
#define ZE_STRUCTURE_INTEL_DEVICE_MODULE_DP_EXP_PROPERTIES 0x00030013
#define ZE_INTEL_DEVICE_MODULE_EXP_FLAG_DP4A ZE_BIT(0)
#define ZE_INTEL_DEVICE_MODULE_EXP_FLAG_DPAS ZE_BIT(1)

/* Extends ze_device_module_properties_t with the dot-product instructions that kernels can use. */
typedef struct ze_intel_device_module_dp_exp_properties_t {
    uint32_t stype;
    void *pNext;
    uint32_t flags;
} ze_intel_device_module_dp_exp_properties_t;

#define ZE_INTEL_DEVICE_BLOCK_ARRAY_EXP_NAME "ZE_intel_experimental_device_block_array_properties"
#define ZE_INTEL_DEVICE_BLOCK_ARRAY_EXP_PROPERTIES 0x00030007
#define ZE_INTEL_DEVICE_EXP_FLAG_2D_BLOCK_STORE ZE_BIT(0)
#define ZE_INTEL_DEVICE_EXP_FLAG_2D_BLOCK_LOAD ZE_BIT(1)

/* Extends ze_device_properties_t. */
typedef struct ze_intel_device_block_array_exp_properties_t {
    uint32_t stype;
    void *pNext;
    uint32_t flags;
} ze_intel_device_block_array_exp_properties_t;

/* The application's own memory. */

#define ZEX_DRIVER_IMPORT_HOST_POINTER_NAME "ZEX_driver_import_host_pointer"

/* Pins the range and maps it into the driver's devices, for all contexts. */
ze_result_t ZE_APICALL zexDriverImportExternalPointer(ze_driver_handle_t hDriver, void *ptr, size_t size);
/* `ptr` is any address in an imported range. */
ze_result_t ZE_APICALL zexDriverReleaseImportedPointer(ze_driver_handle_t hDriver, void *ptr);
/* The result is ZE_RESULT_ERROR_INVALID_ARGUMENT if `ptr` is in no imported range. */
ze_result_t ZE_APICALL zexDriverGetHostPointerBaseAddress(ze_driver_handle_t hDriver,
                                                          NADIR_OPTIONAL void *ptr,
                                                          NADIR_OPTIONAL void **pBase);

/* Callbacks on a free. */

#define ZEX_MEMORY_FREE_CALLBACK_EXT_NAME "ZEX_extension_memory_free_callback"
#define ZEX_STRUCTURE_TYPE_MEMORY_FREE_CALLBACK_EXT_DESC 0x00030030

typedef struct zex_memory_free_callback_ext_desc_t {
    uint32_t stype;
    const void *pNext;
    void (*pfnCallback)(void *pUserData);
    void *pUserData;
} zex_memory_free_callback_ext_desc_t;

ze_result_t ZE_APICALL zexMemFreeRegisterCallbackExt(ze_context_handle_t hContext,
                                                     zex_memory_free_callback_ext_desc_t *desc, void *ptr);

/* Allocations that take several IPC handles. */

#define ZEX_MEM_IPC_HANDLES_NAME "ZEX_mem_ipc_handles"

ze_result_t ZE_APICALL zexMemGetIpcHandles(ze_context_handle_t hContext, const void *ptr, uint32_t *pCount,
                                           NADIR_OPTIONAL ze_ipc_mem_handle_t pHandles[]);
ze_result_t ZE_APICALL zexMemOpenIpcHandles(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                            uint32_t count, ze_ipc_mem_handle_t pHandles[],
                                            ze_ipc_memory_flags_t flags, void **pptr);

/* Counter-based events. The specification's zeEventCounterBased functions grew out of these, and their
 * structures and flags differ from its own only in `stype`. */

#define ZEX_COUNTER_BASED_EVENT_EXT_NAME "ZEX_counter_based_event"
#define ZEX_STRUCTURE_COUNTER_BASED_EVENT_DESC 0x0003001C
#define ZEX_STRUCTURE_COUNTER_BASED_EVENT_EXTERNAL_SYNC_ALLOC_PROPERTIES 0x0003001D
#define ZEX_STRUCTURE_COUNTER_BASED_EVENT_EXTERNAL_STORAGE_ALLOC_PROPERTIES 0x00030027

ze_result_t ZE_APICALL zexCounterBasedEventCreate2(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                                   NADIR_OPTIONAL const ze_event_counter_based_desc_t *desc,
                                                   ze_event_handle_t *phEvent);
/* With both addresses, the event is complete when the counter there has reached `completionValue`. */
ze_result_t ZE_APICALL zexCounterBasedEventCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                                  NADIR_OPTIONAL uint64_t *deviceAddress,
                                                  NADIR_OPTIONAL uint64_t *hostAddress,
                                                  uint64_t completionValue, const ze_event_desc_t *desc,
                                                  ze_event_handle_t *phEvent);
ze_result_t ZE_APICALL zexCounterBasedEventGetIpcHandle(ze_event_handle_t hEvent,
                                                        ze_ipc_event_counter_based_handle_t *phIpc);
ze_result_t ZE_APICALL zexCounterBasedEventOpenIpcHandle(ze_context_handle_t hContext,
                                                         ze_ipc_event_counter_based_handle_t hIpc,
                                                         ze_event_handle_t *phEvent);
ze_result_t ZE_APICALL zexCounterBasedEventCloseIpcHandle(ze_event_handle_t hEvent);
ze_result_t ZE_APICALL zexEventGetDeviceAddress(ze_event_handle_t hEvent, uint64_t *pCompletionValue,
                                                uint64_t *pAddress);
ze_result_t ZE_APICALL zexDeviceGetAggregatedCopyOffloadIncrementValue(ze_device_handle_t hDevice,
                                                                       uint32_t *pIncrement);

/* Kernels and modules. */

#define ZE_STRUCTURE_TYPE_MODULE_PROGRAM_HEADERS_EXP_DESC 0x00051001

/* Extends a ze_module_desc_t that has OpenCL C with files that it may include. Intel's driver reads this
 * structure, and none of its public headers has it. */
typedef struct ze_module_program_headers_exp_desc_t {
    uint32_t stype;
    const void *pNext;
    uint32_t count;
    const char *const *sources;
    const size_t *sizes;
    const char *const *names;
} ze_module_program_headers_exp_desc_t;

#define ZE_INTEL_KERNEL_GET_PROGRAM_BINARY_EXP_NAME "ZE_intel_experimental_kernel_get_program_binary"

/* The bytes that zeKernelSetArgumentValue takes for the argument. */
ze_result_t ZE_APICALL zexKernelGetArgumentSize(ze_kernel_handle_t hKernel, uint32_t argIndex,
                                                uint32_t *pSize);
/* Where the kernel's code starts, as sampled addresses count. */
ze_result_t ZE_APICALL zexKernelGetBaseAddress(ze_kernel_handle_t hKernel, uint64_t *pAddress);
/* The same as zeKernelGetBinaryExp. */
ze_result_t ZE_APICALL zeIntelKernelGetBinaryExp(ze_kernel_handle_t hKernel, size_t *pSize,
                                                 NADIR_OPTIONAL char *pBinary);
ze_result_t ZE_APICALL zeKernelGetModuleHandleExt(ze_kernel_handle_t hKernel, ze_module_handle_t *phModule);
ze_result_t ZE_APICALL zeModuleGetDeviceHandleExt(ze_module_handle_t hModule, ze_device_handle_t *phDevice);

/* Graphs. */

/* A number that no other graph of the process has had. */
ze_result_t ZE_APICALL zeGraphGetIdExt(ze_graph_handle_t hGraph, uint64_t *pId);

/* NOLINTEND(modernize-use-using, readability-identifier-naming, modernize-macro-to-enum) */

#ifdef __cplusplus
}
#endif

#endif
