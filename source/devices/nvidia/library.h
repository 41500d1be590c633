// NVIDIA's libraries are loaded at run time, so Nadir builds and runs without them.
#pragma once

#include "base/error.h"
#include "os_interface/process.h"

namespace nadir::nvidia {

/// A function of a library whose results are 0 for success. `Library` has the name of its `file()`, and a
/// `fail` that throws.
template <class Library, class... Parameters>
class Function {
public:
    /// The result of a function that the library is too old to have.
    static constexpr int missing = -1;

    explicit Function(const char *name) : name_(name), address_(os::findInLibrary(Library::file(), name)) {}

    bool exists() const { return address_ != nullptr; }

    int attempt(Parameters... arguments) const noexcept {
        return exists() ? reinterpret_cast<int (*)(Parameters...)>(address_)(arguments...) : missing;
    }

    void operator()(Parameters... arguments) const { check(attempt(arguments...)); }

    void check(int result) const {
        if (result == missing)
            fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, "{} is missing, or too old to have {}",
                 Library::file(), name_);
        if (result != 0)
            Library::fail(name_, result);
    }

private:
    const char *name_;
    void *address_;
};

} // namespace nadir::nvidia
