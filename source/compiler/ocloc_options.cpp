#include "compiler/ocloc_options.h"

#include "base/text.h"
#include "compiler/options.h"

#include <algorithm>
#include <array>

namespace nadir::compiler {
namespace {

constexpr std::string_view libraryOption = "-library-compilation";
constexpr std::string_view manyRegisters = "-cl-intel-256-GRF-per-thread";
constexpr std::string_view fewRegisters = "-cl-intel-128-GRF-per-thread";
constexpr std::string_view chosenRegisters = "-cl-intel-enable-auto-large-GRF-mode";

struct Spelling {
    std::string_view flag;
    /// Where it differs. "-" for what every module gets anyway.
    std::string_view option = flag;
};

constexpr auto spellings = std::to_array<Spelling>({
    {"-cl-denorms-are-zero"},
    {"-cl-fast-relaxed-math"},
    {"-cl-finite-math-only"},
    {"-cl-fp32-correctly-rounded-divide-sqrt"},
    {"-ze-fp32-correctly-rounded-divide-sqrt", "-cl-fp32-correctly-rounded-divide-sqrt"},
    {"-cl-mad-enable"},
    {"-cl-no-signed-zeros"},
    {"-cl-unsafe-math-optimizations"},
    {libraryOption},
    {"-ze-opt-large-register-file", manyRegisters},
    {"-ze-intel-256-grf-per-thread", manyRegisters},
    {"-cl-intel-256-grf-per-thread", manyRegisters},
    {"-ze-exp-register-file-size=256", manyRegisters},
    {"-ze-intel-128-grf-per-thread", fewRegisters},
    {"-cl-intel-128-grf-per-thread", fewRegisters},
    {"-ze-exp-register-file-size=128", fewRegisters},
    {"-ze-intel-enable-auto-large-grf-mode", chosenRegisters},
    {"-cl-intel-enable-auto-large-grf-mode", chosenRegisters},
    // Explicit SIMD
    {"-vc-codegen"},
    {"-disable-finalizer-msg"},
    {"-doublegrf", "-doubleGRF"},
    {"-cl-intel-greater-than-4gb-buffer-required", "-"},
    {"-ze-opt-greater-than-4gb-buffer-required", "-"},
    {"-ze-opt-has-buffer-offset-arg", "-"},
    {"-ze-take-global-address", "-"},
    {"-cl-fp64-gen-emu", "-"},
    {"-ze-fp64-gen-emu", "-"},
});

} // namespace

std::string OclocOptions::read(std::string_view flags) {
    // The host's reader knows the levels of optimisation and Nadir's own flags, and words the warnings.
    std::string others;
    for (const std::string_view word : split(flags, " \t\r\n,")) {
        const auto *known = std::ranges::find(spellings, lowercase(word), &Spelling::flag);
        if (known == spellings.end())
            others.append(word).append(" ");
        else if (known->option != "-")
            chosen_.insert(known->option);
    }
    Options common{.optimize = optimize_};
    std::string warnings = common.read(others);
    optimize_ = common.optimize;
    return warnings;
}

bool OclocOptions::isLibrary() const {
    return chosen_.contains(libraryOption);
}

OclocOptions OclocOptions::asLibrary() const {
    OclocOptions options = *this;
    options.chosen_.insert(libraryOption);
    return options;
}

std::string OclocOptions::spell() const {
    std::string spelled = NADIR_OCLOC_OPTIONS;
    for (const std::string_view option : chosen_)
        spelled.append(" ").append(option);
    return optimize_ ? spelled : spelled + " -cl-opt-disable";
}

} // namespace nadir::compiler
