#include "opencl/level_zero.h"

#include "os_interface/process.h"
#include "profiler/records.h"

#include <level_zero/ze_ddi.h>

#include <cerrno>

namespace nadir::opencl {
namespace {

template <class Table>
Table tableOf(const std::filesystem::path &library, const char *getter) {
    errno = 0;
    const auto get = reinterpret_cast<ze_result_t (*)(ze_api_version_t, Table *)>(
        os::findInLibrary(library.c_str(), getter));
    if (get == nullptr && errno == ENOMEM)
        throw std::bad_alloc();
    Table table{};
    if (get == nullptr || get(ZE_API_VERSION_CURRENT, &table) != ZE_RESULT_SUCCESS)
        fail(ZE_RESULT_ERROR_UNINITIALIZED, "{} does not load", quote(library.native()));
    return table;
}

} // namespace

LevelZero ze;

std::vector<ze_driver_handle_t> openDrivers() {
    const bool isProfiled = !os::environmentVariable(profiler::folderVariable).empty();
    const std::filesystem::path library =
        os::ownDirectory() / (isProfiled ? profiler::libraryName : "libze_intel_gpu.so.1");
    const auto initDrivers =
        tableOf<ze_global_dditable_t>(library, "zeGetGlobalProcAddrTable").pfnInitDrivers;
    const auto lookUp =
        tableOf<ze_driver_dditable_t>(library, "zeGetDriverProcAddrTable").pfnGetExtensionFunctionAddress;

    ze_init_driver_type_desc_t types{ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, nullptr,
                                     ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    uint32_t count = 0;
    const auto list = [&](ze_driver_handle_t *handles) {
        const ze_result_t result = initDrivers(&count, handles, &types);
        if (result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)
            throw std::bad_alloc();
        return result == ZE_RESULT_SUCCESS && count != 0;
    };
    if (!list(nullptr))
        return {};
    std::vector<ze_driver_handle_t> drivers(count);
    if (!list(drivers.data()))
        return {};

    ze.driver = drivers.front();
    const auto find = [&](const char *name, auto &function) {
        if (lookUp(ze.driver, name, reinterpret_cast<void **>(&function)) != ZE_RESULT_SUCCESS)
            fail(ZE_RESULT_ERROR_UNINITIALIZED, "{} lacks {}; it is of another release",
                 quote(library.native()), name);
    };
#define FIND(name) find("ze" #name, ze.name);
    NADIR_LEVEL_ZERO_FUNCTIONS(FIND)
#undef FIND
    find(NADIR_DEVICE_TRANSLATE_SOURCE_NAME, ze.translateSource);
    find(NADIR_KERNEL_SET_DIMENSIONS_NAME, ze.setDimensions);
    return drivers;
}

const char *driverSentence() {
    const char *sentence = "";
    ze.DriverGetLastErrorDescription(ze.driver, &sentence);
    return sentence;
}

} // namespace nadir::opencl
