#pragma once

#include "compiler/helper/target.h"

#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>

namespace nadir::compiler {

/// An NVIDIA GPU. Its code is PTX text.
class PtxTarget final : public Target {
public:
    /// `architecture` is one of ptxTargets. The file `libdevice` may be missing.
    PtxTarget(std::string_view architecture, const Options &options, const std::filesystem::path &libdevice);

    Limits limits() const override;
    DeviceMath math() const override;
    void linkMath(llvm::Module &module) const override;
    llvm::Value *provide(llvm::CallInst &call, Primitive primitive) const override;
    std::string emit(llvm::Module &module) const override;

private:
    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> libdevice_;
};

void addPtxPasses(PtxTarget &target);

} // namespace nadir::compiler
