#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace nadir::compiler {

/// Runs LLVM's passes, named as `opt -passes=` takes them.
class Passes {
public:
    explicit Passes(llvm::TargetMachine &machine);
    Passes(const Passes &) = delete;
    Passes &operator=(const Passes &) = delete;
    ~Passes();

    void run(llvm::Module &module, llvm::StringRef pipeline) const;
    void run(llvm::Function &function, llvm::StringRef pipeline) const;

    /// The usual -O2, but for its vectorizers. A pipeline named "default<O2>" would turn those on.
    void optimize(llvm::Module &module) const;
    /// The part of that which looks at one function alone.
    void optimize(llvm::Function &function) const;

    /// Unrolls the loops whose metadata asks for it, and no others.
    void unrollAsAsked(llvm::Function &function) const;

    /// Gives pointers into the `generic` address space their real one, where that can be told.
    void inferAddressSpaces(llvm::Function &function, unsigned generic) const;

private:
    struct Runner;
    std::unique_ptr<Runner> runner_;
};

/// The instructions of one class, collected so that the caller may replace them.
template <class Kind>
llvm::SmallVector<Kind *> instructionsOf(llvm::Function &function) {
    llvm::SmallVector<Kind *> found;
    for (llvm::BasicBlock &block : function)
        for (llvm::Instruction &instruction : block)
            if (auto *match = llvm::dyn_cast<Kind>(&instruction))
                found.push_back(match);
    return found;
}

/// Erases an instruction. Its users get `value`, which may be null if it has none.
inline void replaceInstruction(llvm::Instruction &instruction, llvm::Value *value) {
    if (!instruction.use_empty())
        instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
}

/// Whether it has a loop that can be entered at several blocks.
bool isIrreducible(llvm::Function &function);

/// For what LLVM takes only from its command line. It holds for the rest of the process.
void setLlvmOption(llvm::StringRef name, llvm::StringRef value);

} // namespace nadir::compiler
