// A failure is an exception. This library's own are a Refusal, and the driver's are an Error.
#pragma once

#include "base/error.h"
#include "opencl/cl.h"

namespace nadir::opencl {

class Context;

class Refusal : public std::runtime_error {
public:
    Refusal(cl_int code, const std::string &sentence) : std::runtime_error(sentence), code_(code) {}
    cl_int code() const noexcept { return code_; }

private:
    cl_int code_;
};

[[noreturn, gnu::cold]] void refuseWithArguments(cl_int code, fmt::string_view pattern,
                                                 fmt::format_args arguments);

/// Throws a Refusal. The sentence should name the object, the value and the rule.
template <class... Arguments>
[[noreturn]] void refuse(cl_int code, fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
    refuseWithArguments(code, pattern, fmt::make_format_args(arguments...));
}

inline void requirePointer(const void *pointer, const char *name, cl_int code = CL_INVALID_VALUE) {
    if (pointer == nullptr)
        refuse(code, "{} is null", name);
}

/// For a callback that may be null.
template <class Callback>
void checkUserData(Callback callback, const void *userData) {
    if (callback == nullptr && userData != nullptr)
        refuse(CL_INVALID_VALUE, "user_data is given without a callback");
}

template <class Callback>
void requireCallback(Callback callback) {
    if (callback == nullptr)
        refuse(CL_INVALID_VALUE, "the callback is null");
}

/// Of the current exception.
cl_int codeOfFailure() noexcept;

/// Gives the sentence of the current exception to the log and to the context's callback, and returns its
/// code. `context` may be null.
cl_int reportFailure(const char *function, const Context *context) noexcept;

} // namespace nadir::opencl
