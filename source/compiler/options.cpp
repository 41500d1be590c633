#include "compiler/options.h"

#include "compiler/build_flags.h"

namespace nadir::compiler {

std::string Options::read(std::string_view flags) {
    using enum KnownFlag::Effect;
    const BuildFlags given(flags);
    // The other flags ask for what is always so, or permit what is never done.
    for (const KnownFlag *flag : given.known) {
        oneLane |= flag->effect == OneLane;
        roundsCorrectly |= flag->effect == RoundCorrectly;
        if (flag->effect == Optimize || flag->effect == DoNotOptimize)
            optimize = flag->effect == Optimize;
    }
    return given.warnings;
}

} // namespace nadir::compiler
