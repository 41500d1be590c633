// The one reader of the text that applications give as build flags. No compiler gets that text: some of their
// options write files or load plug-ins, so they get only the spellings of a table.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nadir::compiler {

struct KnownFlag {
    enum class Effect : uint8_t { None, OneLane, Optimize, DoNotOptimize, RoundCorrectly, ChooseRegisters };
    /// Which of Intel's two compilers take `spelling`.
    enum Takers : uint8_t { Nobody = 0, FrontEnd = 1, BackEnd = 2, Both = FrontEnd | BackEnd };

    /// In lower case, and without a prefix such as -cl- or -ze-intel-.
    std::string_view name;
    std::string_view spelling;
    Takers takers = Nobody;
    Effect effect = Effect::None;
};

/// Whether a comma may end the value of -D or -I, as in "-DA,-DB". Intel's driver takes it as part of that.
enum class Commas : uint8_t { StayInValues, MayEndValues };

struct BuildFlags {
    /// Throws MODULE_BUILD_FAILURE for a mistyped flag of Nadir's own, or a value that is missing or ends
    /// inside quotes.
    explicit BuildFlags(std::string_view flags, Commas commas = Commas::StayInValues);

    std::vector<const KnownFlag *> known;
    /// A line for each flag that is ignored.
    std::string warnings;
    /// Those flags, as they were written.
    std::vector<std::string> ignored;
    /// The known flags, as they were written.
    std::string forDevice;

    struct Macro {
        /// NAME or NAME=VALUE.
        std::string text;
        /// It is from -U.
        bool isRemoved = false;
    };

    // The rest is for OpenCL C.

    /// In the order of the flags.
    std::vector<Macro> macros;
    std::vector<std::string> includeFolders;
    /// The flag -cl-std=, as compilers spell it. Empty if there is none.
    std::string_view standard;
    /// What logs and debug information call the source: the value of -s.
    std::string sourceName;
    /// Why no source can be built: ignoring some word would give it another meaning. Usually empty.
    std::string obstacle;
};

inline constexpr std::string_view libraryOption = "-library-compilation";

/// Intel's compiler (2.40) interleaves the lanes' private arrays in units of four bytes, but does not round
/// an array's size up to that. So the threads' arrays overlap.
inline constexpr std::string_view privateArraysOption = "-igc_opts 'EnablePrivMemNewSOATranspose=0'";

/// The first key turns the emulation of `double` on for Xe-LP, as the option does that only for Xe-HPG. It
/// meets two faults of Intel's compiler (2.40), and each further key avoids one.
/// - Its arithmetic is in functions whose arguments and results share registers. The scheduler that runs
///   before register allocation may move the read of one call's result behind the write of the next call's
///   argument.
/// - While it is on, a subroutine takes 0 for the base of its private memory. So every function is inlined
///   or, where that cannot be, called with a stack, which is slower.
inline constexpr std::string_view emulationWithInlining =
    "-cl-fp64-gen-emu -igc_opts 'EnableDPEmulation=1,EnableVISAPreSched=0,FunctionControl=1'";
inline constexpr std::string_view emulationWithStack =
    "-cl-fp64-gen-emu -igc_opts 'EnableDPEmulation=1,EnableVISAPreSched=0,FunctionControl=3'";

} // namespace nadir::compiler
