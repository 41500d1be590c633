// What the compiler helper makes for NVIDIA's GPUs. Like all of its replies, this may change freely.
#pragma once

#include "backend/program.h"
#include "compiler/ptx_images.h"

#include <algorithm>

namespace nadir::compiler {

/// Each one's PTX also runs on every later GPU.
inline constexpr std::array<std::string_view, 3> ptxTargets{"sm_70", "sm_80", "sm_90"};

/// The newest that a GPU of that compute capability runs.
constexpr std::string_view ptxTargetFor(int major) {
    return ptxTargets.at(std::clamp(major, 7, 9) - 7);
}

inline constexpr uint32_t ptxWarpSize = 32;
inline constexpr uint32_t ptxMaxGroupSize = 1024;
/// The most of any GPU. Each refuses a launch that needs more than its own.
inline constexpr uint32_t ptxMaxLocalBytes = 227 << 10;
inline constexpr uint32_t ptxMaxPrivateBytes = 512 << 10;
/// Static shared memory, through which a group's collectives pass.
inline constexpr uint32_t ptxGroupSlotBytes = 8 * ptxMaxGroupSize / ptxWarpSize;
inline constexpr uint32_t ptxMaxArgumentBytes = 4064;

/// A kernel's first parameter. Its second is the block of its arguments, if that is not empty.
struct PtxLaunch {
    /// Of a kernel that has output: a PtxOutput, then ptxOutputWords for records.
    uint64_t output;
    /// Of a cooperative launch: a count that starts at 0. Otherwise null.
    uint64_t arrivals;
    backend::Extent globalOffset;
    /// How far below the kernel's own frame a recursive function may be called.
    uint32_t stackBytes;
    uint32_t leastDimensions;
};

/// It starts as zeros.
struct PtxOutput {
    /// How many words the kernel has asked for, for its records.
    uint64_t words;
    /// A backend::KernelFault.
    uint32_t fault;
};

inline constexpr uint64_t ptxOutputWords = 1 << 19;

/// Its first word has the kind in the low half, and the number of words that follow in the high one.
enum class PtxRecord : uint8_t {
    /// The format's address, then backend::PrintValues.
    Print = 1,
    /// A backend::FailedAssertion.
    FailedAssertion,
};

struct PtxKernel {
    /// It starts as the kernel's name does, and no other module's code has it.
    std::string entry;
    /// It may print, fail an assertion or report a fault.
    bool hasOutput = false;
    bool isRecursive = false;
    /// Empty unless it has a direct entry; see ptx_images.h.
    std::vector<PtxImageUse> imageUses;

    std::string directEntry() const { return entry + "_direct"; }
    std::vector<std::string> entries() const {
        return imageUses.empty() ? std::vector{entry} : std::vector{entry, directEntry()};
    }
};

/// The text of a kernel's entry, named `name`, for which NVIDIA's assembler takes few enough registers for
/// the largest group.
std::string entryForLargestGroups(std::string_view ptx, const std::string &entry, std::string_view name);

struct PtxVariable {
    /// A word that is to hold an address within an imported variable.
    struct Pointer {
        uint64_t offset;
        std::string import;
        int64_t addend;
    };

    /// In the PTX.
    std::string name;
    /// As RequestPart::addresses has it.
    std::string key;
    /// Its positions in ProgramInfo::symbols.
    std::vector<size_t> symbols;
    std::vector<Pointer> pointers;
};

struct PtxModule {
    /// It has only variables while an import is required.
    std::string text;
    backend::ProgramInfo program;
    std::vector<PtxKernel> kernels;
    /// None in the result of linking.
    std::vector<PtxVariable> variables;
};

std::string encode(const PtxModule &module);
PtxModule decodePtxModule(std::string_view bytes);

} // namespace nadir::compiler
