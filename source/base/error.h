// Inside the driver a failure is an exception with a code and a sentence. The generated thunk returns the
// code and keeps the sentence for zeDriverGetLastErrorDescription.
#pragma once

#include "base/text.h"

#include <level_zero/ze_api.h>

#include <stdexcept>

namespace nadir {

class Error : public std::runtime_error {
public:
    Error(ze_result_t code, const std::string &sentence) : std::runtime_error(sentence), code_(code) {}
    ze_result_t code() const noexcept { return code_; }

private:
    ze_result_t code_;
};

[[noreturn, gnu::cold]] void failWithArguments(ze_result_t code, fmt::string_view pattern,
                                               fmt::format_args arguments);

/// Throws an Error. The sentence should name the object, the value and the rule.
template <class... Arguments>
[[noreturn]] void fail(ze_result_t code, fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
    failWithArguments(code, pattern, fmt::make_format_args(arguments...));
}

/// Out-of-memory and EMFILE are transient, so a handler that goes on without a feature rethrows them:
/// otherwise the feature is cached as absent.
inline void rethrowIfExhausted(const Error &error) {
    if (error.code() == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)
        throw error;
}

/// Returns `make()`. If that runs out of memory, calls `reclaim()` to give back what is not in use, and tries
/// once more.
template <class Make, class Reclaim>
auto retryAfterReclaiming(Make make, Reclaim reclaim) {
    try {
        return make();
    } catch (const Error &error) {
        if (error.code() != ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY &&
            error.code() != ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)
            throw;
    }
    reclaim();
    return make();
}

/// The calling thread's latest failure; empty if it has had none.
const char *lastError() noexcept;
void setLastError(const char *function, const char *sentence) noexcept;

} // namespace nadir
