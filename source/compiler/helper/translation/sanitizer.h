// DPC++'s AddressSanitizer brings its run-time library in each module. Functions lose their names when
// modules are combined, so those of the library are marked with what they do.
#pragma once

#include <llvm/IR/Module.h>

#include <optional>

namespace nadir::compiler {

enum class SanitizerRole : uint8_t {
    /// Is called before an access, and reports it if it is bad.
    Check,
    /// (error, kind of memory, i1 whether to go on, ...): writes a report for the host to print.
    Report,
    /// (pointer): says from where private memory is counted.
    SetPrivateBase,
    /// Marks the red zone after an array in local memory.
    PoisonLocal,
    /// Anything else that instrumented code calls.
    Other,
};

void markSanitizerLibrary(llvm::Module &module);

std::optional<SanitizerRole> sanitizerRoleOf(const llvm::Function &function);

} // namespace nadir::compiler
