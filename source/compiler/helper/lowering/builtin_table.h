// Every SPIR-V instruction that the translator leaves as a call, with its properties.
#pragma once

#include "compiler/helper/convergence/company.h"
#include "compiler/helper/lowering/builtins.h"

namespace nadir::compiler {

struct BuiltinKind {
    /// Whom a work-item meets in it, and whether that depends on its first operand.
    enum class Meeting : uint8_t {
        Nobody,
        /// It meets nobody, but shows how the group is divided into sub-groups.
        SeesSubGroup,
        /// The lanes of its sub-group that are active.
        Active,
        /// The same where its scope is the sub-group, and otherwise nobody.
        ActiveInScope,
        /// Its sub-group, all of which the program is taken to bring here.
        SubGroup,
        /// All work-items of its scope.
        Scope,
    };

    /// With spaces between them. They lack "__spirv_", and the suffixes for result type and rounding.
    llvm::StringRef names;
    /// Null for what the library of OpenCL.std's functions has.
    llvm::Value *(*lower)(const Builtin &);
    /// How many operands it has at the least.
    uint8_t operands = 0;
    Meeting meeting = Meeting::Nobody;
    /// A bit for each operand that must be a constant, if it is there.
    uint8_t constants = 0;

    Company companyIn(const llvm::CallInst &call) const;
    bool namesSubGroups(const llvm::CallInst &call) const;
    bool lacksConstant(const llvm::CallInst &call) const;
};

/// "_Z15__spirv_ocl_expf" gives "ocl_exp", and so does "llvm.exp.f32", which LLVM would leave to a C library.
/// Empty for anything else.
std::string builtinName(const llvm::GlobalValue &value);

/// Null if the name is not known.
const BuiltinKind *findBuiltin(llvm::StringRef name);

} // namespace nadir::compiler
