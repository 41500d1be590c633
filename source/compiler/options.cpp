#include "compiler/options.h"

#include "base/error.h"

#include <nadir/nadir.h>

#include <algorithm>
#include <array>

namespace nadir::compiler {
namespace {

/// They ask for what is always so, or permit what is never done.
constexpr auto satisfied = std::to_array<std::string_view>({
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-g",
    "-library-compilation",
    "-ze-opt-greater-than-4gb-buffer-required",
    "-ze-opt-has-buffer-offset-arg",
    "-ze-opt-large-register-file",
    "-ze-take-global-address",
});

} // namespace

std::string Options::read(std::string_view flags) {
    std::string warnings;
    const std::vector<std::string_view> words = split(flags, " \t\r\n,");
    for (size_t i = 0; i < words.size(); ++i) {
        std::string written(words[i]);
        std::string flag = lowercase(written);
        if (flag == "-ze-opt-level" && i + 1 < words.size() && !words[i + 1].starts_with('-'))
            flag = lowercase(written.append("=").append(words[++i]));
        if (flag.starts_with("-ze-opt-level=o"))
            flag.erase(flag.find('=') + 1, 1);

        if (flag == NADIR_BUILD_FLAG_ONE_LANE)
            oneLane = true;
        else if (flag == "-ze-opt-disable" || flag == "-cl-opt-disable" || flag == "-ze-opt-level=0")
            optimize = false;
        else if (flag == "-ze-opt-level=1" || flag == "-ze-opt-level=2")
            optimize = true;
        else if (flag == "-cl-fp32-correctly-rounded-divide-sqrt" ||
                 flag == "-ze-fp32-correctly-rounded-divide-sqrt")
            roundsCorrectly = true;
        else if (flag.starts_with("-nadir") || flag.starts_with("--nadir"))
            fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "unknown build flag {}; Nadir's only one is {}",
                 quote(written), NADIR_BUILD_FLAG_ONE_LANE);
        else if (std::ranges::find(satisfied, flag) == satisfied.end())
            warnings += text("warning: the build flag {} is ignored\n", quote(written));
    }
    return warnings;
}

} // namespace nadir::compiler
