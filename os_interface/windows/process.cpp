#include "os_interface/process.h"

#include "os_interface/windows/system.h"

#include <cstring>

namespace nadir::os {
namespace {

// The loader unloads drivers at exit, while clients and our own threads still use them.
[[gnu::constructor]] void stayLoaded() {
    HMODULE self = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       reinterpret_cast<const wchar_t *>(&stayLoaded), &self);
}

} // namespace

// Not getenv: each C runtime has a copy of its own, which misses what the application has set since.
std::string environmentVariable(const char *name) {
    constexpr DWORD longestValue = 32768;
    std::wstring value(longestValue, L'\0');
    value.resize(GetEnvironmentVariableW(std::wstring(name, name + std::strlen(name)).c_str(), value.data(),
                                         longestValue));
    return toUtf8(value);
}

} // namespace nadir::os
