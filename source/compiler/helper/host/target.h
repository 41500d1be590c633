#pragma once

#include "compiler/helper/target.h"
#include "compiler/host_isa.h"

namespace nadir::compiler {

/// An x86-64 CPU. Its code is an ELF object.
class HostTarget final : public Target {
public:
    HostTarget(const HostIsa &isa, const Options &options);

    const HostIsa &isa() const { return isa_; }

    Limits limits() const override;
    DeviceMath math() const override;
    llvm::Value *provide(llvm::CallInst &call, Primitive primitive) const override;
    std::string emit(llvm::Module &module) const override;

private:
    const HostIsa &isa_;
};

/// The passes of each stage (docs/compiler.md).
void addModulePasses(HostTarget &target);
void addKernelPasses(HostTarget &target);

} // namespace nadir::compiler
