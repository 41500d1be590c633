#include "os_interface/windows/d3dkmt.h"

#include "base/lazy.h"

namespace nadir::os::d3dkmt {
namespace {

struct Gdi : SystemLibrary {
    Gdi() : SystemLibrary(L"gdi32.dll") {}
};

ze_result_t resultFor(Status status) {
    switch (static_cast<uint32_t>(status)) {
    case static_cast<uint32_t>(deviceRemoved):
        return ZE_RESULT_ERROR_DEVICE_LOST;
    case 0xC0000022: // STATUS_ACCESS_DENIED
    case 0xC0000061: // STATUS_PRIVILEGE_NOT_HELD
        return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
    case 0xC0000017: // STATUS_NO_MEMORY
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    case 0xC0000002: // STATUS_NOT_IMPLEMENTED
    case 0xC00000BB: // STATUS_NOT_SUPPORTED
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    default:
        return ZE_RESULT_ERROR_UNKNOWN;
    }
}

} // namespace

bool isPresent() {
    return perProcess<Gdi>().has("D3DKMTEnumAdapters2");
}

Status call(const char *function, void *argument) {
    return perProcess<Gdi>().find<Status WINAPI(void *)>(function)(argument);
}

void check(Status status, std::string_view action) {
    if (status >= 0)
        return;
    const ze_result_t result = resultFor(status);
    fail(result, "cannot {}: {} (NTSTATUS {:#010x})", action,
         result == ZE_RESULT_ERROR_DEVICE_LOST                ? "the GPU is gone, or is being reset"
         : result == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS ? "access is denied; run as an administrator"
                                                              : "Windows or the GPU's driver refuses",
         static_cast<uint32_t>(status));
}

} // namespace nadir::os::d3dkmt
