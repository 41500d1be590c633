// The driver and its helper agree on the layout of requests, replies and compiled code only if they are of
// one build. A package upgrade replaces the helper under running programs, so each side starts with a
// greeting that names its build, and refuses any other. The greeting's form must never change.
#pragma once

#include "base/error.h"

namespace nadir::compiler {

inline constexpr std::string_view greetingStart = "nadir build ";

/// `greetingStart`, a digest of the compiler's sources, and a line feed. The build generates it.
std::string_view greeting();

/// What follows the greeting. Throws MODULE_BUILD_FAILURE if the message does not start with this build's.
inline std::string_view afterGreeting(std::string_view message) {
    if (!message.starts_with(greeting()))
        fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
             "the driver and its compiler are of different builds of Nadir. If Nadir was upgraded while this "
             "program ran, start the program again; otherwise install Nadir again");
    return message.substr(greeting().size());
}

} // namespace nadir::compiler
