// What the compiler helper makes for NVIDIA's GPUs. Like all of its replies, this may change freely.
#pragma once

#include "backend/program.h"

namespace nadir::compiler {

/// Each one's PTX also runs on every later GPU.
inline constexpr std::array<std::string_view, 3> ptxTargets{"sm_70", "sm_80", "sm_90"};

inline constexpr uint32_t ptxWarpSize = 32;
inline constexpr uint32_t ptxMaxGroupSize = 1024;
/// The most of any GPU. Each refuses a launch that needs more than its own.
inline constexpr uint32_t ptxMaxLocalBytes = 227 << 10;
/// Static shared memory, through which a group's collectives pass.
inline constexpr uint32_t ptxGroupSlotBytes = 8 * ptxMaxGroupSize / ptxWarpSize;
inline constexpr uint32_t ptxMaxArgumentBytes = 4064;

/// A kernel's first parameter. Its second is the block of its arguments, if that is not empty.
struct PtxLaunch {
    /// Of a kernel that writes text: a count of the words that it has asked for, then ptxOutputWords for
    /// records.
    uint64_t output;
    backend::Extent globalOffset;
};

inline constexpr uint64_t ptxOutputWords = 1 << 19;

/// Its first word has the kind in the low half, and the number of words that follow in the high one.
enum class PtxRecord : uint8_t {
    /// The format's address, then backend::PrintValues.
    Print = 1,
    /// A backend::FailedAssertion.
    FailedAssertion,
    /// A message's address.
    Complaint,
};

struct PtxKernel {
    std::string entry;
    bool writesText = false;
};

struct PtxModule {
    /// Empty while an import is required.
    std::string text;
    backend::ProgramInfo program;
    std::vector<PtxKernel> kernels;
    /// For each symbol that is a variable, by its position: its name in the PTX.
    std::map<uint64_t, std::string> variables;
};

std::string encode(const PtxModule &module);
PtxModule decodePtxModule(std::string_view bytes);

} // namespace nadir::compiler
