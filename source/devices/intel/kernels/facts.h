// What compiling and launching need to know of a GPU.
#pragma once

#include "devices/intel/hardware.h"
#include "devices/intel/kernels/workarounds.h"

#include <array>

namespace nadir::intel::kernels {

struct Facts {
    const char *name;
    /// What ocloc compiles for.
    uint32_t ipVersion;
    /// Another GPU's, whose code this one runs too.
    uint32_t alsoRuns;
    /// As a zebin's notes number it.
    uint32_t productFamily;
    const Generation &generation;
    /// Of a tile with nothing fused off.
    uint32_t subSlices;
    /// The most of its L1 that a sub-slice gives to local memory.
    uint32_t localKibPerSubSlice;
    bool hasMatrixUnits;
    unsigned workarounds;

    bool needs(Workaround workaround) const { return (workarounds & workaround) != 0; }
    const Core &core() const { return generation.core; }
    const CommandLayout &layout() const { return generation.commands; }
};

/// Null for a GPU that kernels cannot run on. The stepping is not looked at.
const Facts *findFacts(uint32_t ipVersion);
/// Throws UNSUPPORTED_FEATURE where there are none.
const Facts &factsOf(const Hardware &hardware);

/// As ocloc takes it: 12.55.8.
std::string dotted(uint32_t ipVersion);
/// For messages.
std::string nameOf(uint32_t ipVersion);

uint32_t countComputeEngines(const Hardware &hardware, uint32_t tile);

template <class Number>
constexpr Number divideUp(Number value, std::type_identity_t<Number> divisor) {
    return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <class Number>
constexpr Number roundUp(Number value, std::type_identity_t<Number> step) {
    return divideUp(value, step) * step;
}

} // namespace nadir::intel::kernels
