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

/// The emulation of `double` meets two faults of Intel's compiler (2.40), and each key avoids one.
/// - Its arithmetic is in functions whose arguments and results share registers. The scheduler that runs
/// before
///   register allocation may move the read of one call's result behind the write of the next call's argument.
/// - While it is on, a subroutine takes 0 for the base of its private memory. So every function is inlined
/// or, where that cannot be, called with a stack, which is slower.
constexpr std::string_view emulationWithInlining =
    "-cl-fp64-gen-emu -igc_opts 'EnableVISAPreSched=0,FunctionControl=1'";
constexpr std::string_view emulationWithStack =
    "-cl-fp64-gen-emu -igc_opts 'EnableVISAPreSched=0,FunctionControl=3'";

struct Spelling {
    std::string_view flag;
    /// Where it differs. "-" for what a module gets anyway if it needs it.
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
    // A zebin that is compiled again brings the options that it was given.
    std::string given(flags);
    for (const std::string_view emulation : {emulationWithInlining, emulationWithStack})
        if (const size_t start = given.find(emulation); start != std::string::npos)
            given.erase(start, emulation.size());
    for (const std::string_view word : split(given, " \t\r\n,")) {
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
    if (emulatesDouble_)
        spelled.append(" ").append(keepsCalls_ || isLibrary() ? emulationWithStack : emulationWithInlining);
    return optimize_ ? spelled : spelled + " -cl-opt-disable";
}

} // namespace nadir::compiler
