// Windows' headers, its errors, its handles and its text.
#pragma once

#include "base/error.h"

#include <windows.h>

#include <memory>

namespace nadir::os {

/// Throws the Error for GetLastError(): "cannot `verb` `what`: the system's words".
[[noreturn]] void failSystem(std::string_view verb, std::string_view what);

struct CloseIt {
    void operator()(HANDLE handle) const noexcept { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, CloseIt>;

std::string toUtf8(std::wstring_view wide);

/// A library of the system's own folder, which stays loaded.
class SystemLibrary {
public:
    explicit SystemLibrary(const wchar_t *name);

    /// Throws DEPENDENCY_UNAVAILABLE if this Windows lacks it.
    template <class Function>
    Function *find(const char *name) const {
        return reinterpret_cast<Function *>(findAddress(name));
    }
    bool has(const char *name) const { return GetProcAddress(module_, name) != nullptr; }

private:
    void *findAddress(const char *name) const;

    HMODULE module_;
};

} // namespace nadir::os
