#include "compiler/ocloc_options.h"

#include "compiler/build_flags.h"
#include "compiler/igc/loop_check.h"

namespace nadir::compiler {

std::string OclocOptions::read(std::string_view flags) {
    using enum KnownFlag::Effect;
    const BuildFlags given(flags);
    for (const KnownFlag *flag : given.known) {
        if (flag->effect == Optimize || flag->effect == DoNotOptimize)
            optimize_ = flag->effect == Optimize;
        else if (flag->effect == ChooseRegisters)
            registers_ = flag->spelling;
        else if ((flag->takers & KnownFlag::BackEnd) != 0)
            chosen_.insert(flag->spelling);
    }
    return given.warnings;
}

bool OclocOptions::isLibrary() const {
    return chosen_.contains(libraryOption);
}

OclocOptions OclocOptions::asLibrary() const {
    OclocOptions options = *this;
    options.chosen_.insert(libraryOption);
    return options;
}

OclocOptions OclocOptions::withoutOptimization() const {
    OclocOptions options = *this;
    options.optimize_ = false;
    return options;
}

std::string OclocOptions::spell() const {
    std::string spelled = NADIR_OCLOC_OPTIONS;
    spelled.append(" ").append(privateArraysOption);
    for (const std::string_view option : chosen_)
        spelled.append(" ").append(option);
    if (!registers_.empty())
        spelled.append(" ").append(registers_);
    if (emulatesDouble_)
        spelled.append(" ").append(keepsCalls_ || isLibrary() ? emulationWithStack : emulationWithInlining);
    return spelled.append(" ").append(optimize_ ? loopCheckOption : "-cl-opt-disable");
}

} // namespace nadir::compiler
