#include "os_interface/windows/system.h"

#include <system_error>

namespace nadir::os {

void failSystem(std::string_view verb, std::string_view what) {
    const DWORD error = GetLastError();
    const bool isFull = error == ERROR_NOT_ENOUGH_MEMORY || error == ERROR_OUTOFMEMORY ||
                        error == ERROR_COMMITMENT_LIMIT || error == ERROR_NO_SYSTEM_RESOURCES;
    fail(isFull                         ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
         : error == ERROR_ACCESS_DENIED ? ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS
                                        : ZE_RESULT_ERROR_UNKNOWN,
         "cannot {} {}: {}", verb, what, trim(std::system_category().message(static_cast<int>(error))));
}

std::string toUtf8(std::wstring_view wide) {
    std::string bytes(3 * wide.size(), '\0');
    bytes.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), bytes.data(),
                                     static_cast<int>(bytes.size()), nullptr, nullptr));
    return bytes;
}

SystemLibrary::SystemLibrary(const wchar_t *name)
    : module_(LoadLibraryExW(name, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32)) {
    if (module_ == nullptr)
        failSystem("load", toUtf8(name));
}

void *SystemLibrary::findAddress(const char *name) const {
    if (const FARPROC address = GetProcAddress(module_, name))
        return reinterpret_cast<void *>(address);
    fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, "this Windows has no {}", name);
}

} // namespace nadir::os
