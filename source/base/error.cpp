#include "base/error.h"

#include <array>
#include <cstdio>

namespace nadir {
namespace {

// Plain storage: it needs no allocation when memory has run out, and no destructor at thread exit.
thread_local std::array<char, 1024> lastErrorText;

} // namespace

void failWithArguments(ze_result_t code, fmt::string_view pattern, fmt::format_args arguments) {
    throw Error(code, formatArguments(pattern, arguments));
}

const char *lastError() noexcept {
    return lastErrorText.data();
}

void setLastError(const char *function, const char *sentence) noexcept {
    std::snprintf(lastErrorText.data(), lastErrorText.size(), "%s: %s", function, sentence);
}

} // namespace nadir
