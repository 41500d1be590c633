#include "compiler/helper/ptx/target.h"

#include "compiler/helper/ptx/steps.h"

#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

std::unique_ptr<TargetMachine> createPtxMachine(std::string_view architecture, const Options &options) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    constexpr const char *triple = "nvptx64-nvidia-cuda";
    std::string error;
    return std::unique_ptr<TargetMachine>(
        TargetRegistry::lookupTarget(triple, error)
            ->createTargetMachine(triple, architecture, "+ptx78", {}, std::nullopt, std::nullopt,
                                  options.optimize ? CodeGenOptLevel::Aggressive : CodeGenOptLevel::Less));
}

} // namespace

PtxTarget::PtxTarget(std::string_view architecture, const Options &options,
                     const std::filesystem::path &libdevice)
    : Target(createPtxMachine(architecture, options), options),
      libdevice_(MemoryBuffer::getFile(libdevice.native())) {
    if (!options.roundsCorrectly)
        allowInexactDivision();
    addPtxPasses(*this);
}

Target::Limits PtxTarget::limits() const {
    return {ptxMaxGroupSize, {&ptxWarpSize, 1}, ptxMaxArgumentBytes, ptxMaxLocalBytes, ptxMaxPrivateBytes};
}

DeviceMath PtxTarget::math() const {
    return ptxMath(static_cast<bool>(libdevice_));
}

void PtxTarget::linkMath(Module &module) const {
    if (!libdevice_ ||
        none_of(module, [](const Function &function) { return function.getName().starts_with("__nv_"); }))
        return;
    linkLibdevice(module, **libdevice_);
    passes().run(module, "function(nvvm-reflect)");
}

Value *PtxTarget::provide(CallInst &call, Primitive primitive) const {
    return provideInPtx(call, primitive);
}

std::string PtxTarget::emit(Module &module) const {
    const std::string ptx =
        generateCode(module, CodeGenFileType::AssemblyFile, std::make_unique<legacy::PassManager>());
    return shiftForHighWords(widenAtomicScopes(ptx));
}

} // namespace nadir::compiler
