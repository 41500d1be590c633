#include "api/boundary.h"
#include "core/external_memory.h"
#include "core/module.h"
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
    else
        address = wanted.starts_with("zet") ? findToolFunction(wanted) : findCoreFunction(wanted);
    if (address == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "Nadir implements no function named {}", quote(name));
    core::noteLookUp(driver, wanted);
}

} // namespace nadir::api
