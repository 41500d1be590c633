#include "compiler/helper/host/machine.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace nadir::compiler {

using namespace llvm;

std::unique_ptr<TargetMachine> createMachine(const HostIsa &isa, const Options &options) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    constexpr const char *triple = "x86_64-unknown-linux-gnu";
    std::string error;
    // Without fast-gather LLVM expands a masked gather into a branch for each lane.
    return std::unique_ptr<TargetMachine>(
        TargetRegistry::lookupTarget(triple, error)
            ->createTargetMachine(triple, isa.cpu, isa.maskedElementBytes != 0 ? "+fast-gather" : "", {},
                                  Reloc::PIC_, CodeModel::Small,
                                  options.optimize ? CodeGenOptLevel::Default : CodeGenOptLevel::Less));
}

SmallString<0> emitObject(Module &module, TargetMachine &machine) {
    SmallString<0> object;
    raw_svector_ostream stream(object);
    legacy::PassManager manager;
    machine.addPassesToEmitFile(manager, stream, nullptr, CodeGenFileType::ObjectFile);
    manager.run(module);
    return object;
}

} // namespace nadir::compiler
