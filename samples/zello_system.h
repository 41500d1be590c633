// What the samples need of Linux or Windows.
#pragma once

#include <cstdlib>
#include <filesystem>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace zello {

#ifdef _WIN32

inline constexpr const char *driverHint = "Does ZE_ENABLE_ALT_DRIVERS name ze_intel_gpu64.dll?";

inline void *findSymbol(const char *name) {
    return reinterpret_cast<void *>(GetProcAddress(GetModuleHandleW(L"ze_loader.dll"), name));
}

inline std::filesystem::path programPath() {
    std::wstring path(32768, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
    return path;
}

inline void setVariable(const char *name, const char *value) {
    _putenv_s(name, value);
}

#else

inline constexpr const char *driverHint = "Is the folder of libze_intel_gpu.so.1 in LD_LIBRARY_PATH?";

inline void *findSymbol(const char *name) {
    return dlsym(RTLD_DEFAULT, name);
}

inline std::filesystem::path programPath() {
    return std::filesystem::canonical("/proc/self/exe");
}

inline void setVariable(const char *name, const char *value) {
    setenv(name, value, 1);
}

#endif

} // namespace zello
