#include "compiler/helper/host/target.h"

#include "compiler/helper/host/mask_moves.h"
#include "compiler/helper/host/services.h"
#include "compiler/helper/host/vector_math.h"

#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

std::unique_ptr<TargetMachine> createHostMachine(const HostIsa &isa, const Options &options) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    // Otherwise CodeGenPrepare goes through the whole function again after each change.
    setLlvmOption("cgpp-huge-func", "200");
    // The scheduler compares each memory access of a block with up to this many before it. Accesses that run
    // lane by lane make long blocks, and the usual 1,000 then take longer than all other passes.
    setLlvmOption("dag-maps-huge-region", "32");
    constexpr const char *triple = "x86_64-unknown-linux-gnu";
    std::string error;
    // Without fast-gather LLVM expands a masked gather into a branch for each lane.
    return std::unique_ptr<TargetMachine>(
        TargetRegistry::lookupTarget(triple, error)
            ->createTargetMachine(triple, isa.cpu, isa.maskedElementBytes != 0 ? "+fast-gather" : "", {},
                                  Reloc::PIC_, CodeModel::Small,
                                  options.optimize ? CodeGenOptLevel::Default : CodeGenOptLevel::Less));
}

} // namespace

HostTarget::HostTarget(const HostIsa &isa, const Options &options)
    : Target(createHostMachine(isa, options), options), isa_(isa) {
    addModulePasses(*this);
    addKernelPasses(*this);
}

Target::Limits HostTarget::limits() const {
    return {hostMaxGroupSize, hostSubGroupSizes, hostMaxArgumentBytes, hostMaxLocalBytes,
            hostMaxPrivateBytes};
}

DeviceMath HostTarget::math() const {
    return hostMath(isa_);
}

Value *HostTarget::provide(CallInst &call, Primitive primitive) const {
    return provideOnHost(call, primitive);
}

std::string HostTarget::emit(Module &module) const {
    return generateCode(module, CodeGenFileType::ObjectFile, std::make_unique<CodeGeneratorForX86>());
}

} // namespace nadir::compiler
