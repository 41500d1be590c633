#pragma once

#include <string>
#include <string_view>

namespace nadir::compiler {

struct Options {
    /// Skip the vectorizer: every sub-group is one work-item.
    bool oneLane = false;
    bool optimize = true;
    /// Of floats, quotients and square roots are correctly rounded. On the host they always are.
    bool roundsCorrectly = false;

    /// Takes in build flags, between spaces or commas. Returns a line of warning for each that is ignored.
    /// Throws MODULE_BUILD_FAILURE for a mistyped one of Nadir's own.
    std::string read(std::string_view flags);
};

} // namespace nadir::compiler
