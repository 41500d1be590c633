#include "compiler/helper/host/mask_moves.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// LLVM does not install the header that numbers its x86 instructions.
unsigned opcodeNamed(const TargetInstrInfo &instructions, StringRef name) {
    const auto opcodes = seq(instructions.getNumOpcodes());
    return *find_if(opcodes, [&](unsigned opcode) { return instructions.getName(opcode) == name; });
}

class ReplaceMaskMoves final : public MachineFunctionPass {
public:
    ReplaceMaskMoves() : MachineFunctionPass(identity) {}

    StringRef getPassName() const override { return "Replace narrow moves of masks"; }

    void getAnalysisUsage(AnalysisUsage &usage) const override {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override {
        const TargetInstrInfo &instructions = *function.getSubtarget().getInstrInfo();
        bool changed = false;
        for (MachineBasicBlock &block : function) {
            for (MachineInstr &move : block) {
                const StringRef name = StringSwitch<StringRef>(instructions.getName(move.getOpcode()))
                                           .Case("KMOVBkk", "KORBrr")
                                           .Case("KMOVWkk", "KORWrr")
                                           .Case("KMOVDkk", "KORDrr")
                                           .Default("");
                if (name.empty())
                    continue;
                const auto [known, isNew] = opcodes_.try_emplace(name);
                if (isNew)
                    known->second = opcodeNamed(instructions, name);
                move.setDesc(instructions.get(known->second));
                move.addOperand(MachineOperand::CreateReg(move.getOperand(1).getReg(), false));
                changed = true;
            }
        }
        return changed;
    }

private:
    static inline char identity = 0;
    StringMap<unsigned> opcodes_;
};

} // namespace

void CodeGeneratorForX86::add(Pass *pass) {
    const bool selectsInstructions = pass->getPassID() == &FinalizeISelID;
    legacy::PassManager::add(pass);
    if (selectsInstructions)
        legacy::PassManager::add(std::make_unique<ReplaceMaskMoves>().release());
}

} // namespace nadir::compiler
