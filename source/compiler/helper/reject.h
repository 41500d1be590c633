#pragma once

#include "base/error.h"

namespace nadir::compiler {

/// Ends the build, with this sentence as its log.
template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
    fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, pattern, std::forward<Arguments>(arguments)...);
}

} // namespace nadir::compiler
