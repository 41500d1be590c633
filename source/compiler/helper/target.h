#pragma once

#include "compiler/helper/lowering/device_math.h"
#include "compiler/helper/lowering/primitives.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/pipeline.h"
#include "compiler/options.h"

#include <span>

#include <llvm/IR/LegacyPassManager.h>

namespace nadir::compiler {

/// A kind of device, as the shared steps of the compiler see it. It owns LLVM's code generator and the named
/// passes: its constructor adds the shared ones, and each target adds its own. One build uses one target, on
/// one thread. Whatever cannot be compiled is refused with reject().
class Target {
public:
    struct Limits {
        uint32_t groupSize;
        /// The sizes of sub-group that a kernel may require.
        std::span<const uint32_t> subGroupSizes;
        uint32_t argumentBytes;
        uint32_t localBytes;
        /// For one work-item.
        uint32_t privateBytes;
    };

    Target(std::unique_ptr<llvm::TargetMachine> machine, const Options &options);
    Target(const Target &) = delete;
    Target &operator=(const Target &) = delete;
    virtual ~Target() = default;

    virtual Limits limits() const = 0;

    /// The math functions for which the device has something better than the shared library's.
    virtual DeviceMath math() const = 0;
    /// Brings in the definitions of what math() has called, marked for inlining.
    virtual void linkMath(llvm::Module &) const {}

    /// Emits a primitive before `call`, and returns its result. Null leaves it to a later pass of the target.
    virtual llvm::Value *provide(llvm::CallInst &call, Primitive primitive) const = 0;

    /// The finished module as the device's loader takes it.
    virtual std::string emit(llvm::Module &module) const = 0;

    /// Replaces each primitive of the function that provide() takes.
    void providePrimitives(llvm::Function &function) const;

    llvm::TargetMachine &machine() const { return *machine_; }
    const Options &options() const { return options_; }
    /// LLVM's passes.
    const Passes &passes() const { return passes_; }
    Pipeline &pipeline() { return pipeline_; }
    const Pipeline &pipeline() const { return pipeline_; }

protected:
    std::string generateCode(llvm::Module &module, llvm::CodeGenFileType type,
                             std::unique_ptr<llvm::legacy::PassManager> manager) const;

private:
    std::unique_ptr<llvm::TargetMachine> machine_;
    Options options_;
    Passes passes_;
    Pipeline pipeline_;
};

} // namespace nadir::compiler
