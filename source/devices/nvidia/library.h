// NVIDIA's libraries are loaded at run time, so Nadir builds and runs without them.
#pragma once

#include "base/error.h"
#include "os_interface/process.h"

namespace nadir::nvidia {

/// A function of a library whose results are 0 for success. `Library` has its `file`, and a `fail` that
/// throws.
template <class Library, class... Parameters>
class Function {
public:
    /// Throws DEPENDENCY_UNAVAILABLE if it is missing.
    explicit Function(const char *name) : name_(name), address_(os::findInLibrary(Library::file, name)) {
        if (address_ == nullptr)
            fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, "{} is missing, or too old to have {}",
                 Library::file, name);
    }

    int attempt(Parameters... arguments) const noexcept {
        return reinterpret_cast<int (*)(Parameters...)>(address_)(arguments...);
    }

    void operator()(Parameters... arguments) const { check(attempt(arguments...)); }

    void check(int result) const {
        if (result != 0)
            Library::fail(name_, result);
    }

private:
    const char *name_;
    void *address_;
};

} // namespace nadir::nvidia
