// Accesses at `id ^ distance`, as sorting networks and Fourier transforms make them.
#pragma once

#include "compiler/helper/simd/lanes.h"

namespace nadir::compiler {

/// Where the ids of a register's lanes start at a multiple of their number, the partners of those lanes are
/// also neighbours, in another order. So each register is one access and one permutation.
class Butterfly {
public:
    /// Nothing unless it is a plain load or store of words in local memory at such an index.
    static std::optional<Butterfly> find(Lanes &lanes, llvm::Instruction &access);

    /// Emits the test that load() and store() need to hold.
    llvm::Value *emitGuard() const;
    Leaves load() const;
    Leaves store(llvm::Value *values) const;

private:
    Butterfly(Lanes &lanes, llvm::GetElementPtrInst &address, llvm::Value *id, llvm::Value *distance,
              llvm::Type *element, const Permuter &permuter)
        : lanes_(lanes),
          address_(address),
          id_(id),
          distance_(distance),
          element_(element),
          permuter_(permuter) {}

    llvm::Value *registerAt(llvm::Value *vector, unsigned firstLane) const;
    llvm::Value *blockOf(unsigned firstLane) const;
    llvm::Value *swapPartners(llvm::Value *words) const;
    llvm::Type *registerType() const;

    Lanes &lanes_;
    llvm::GetElementPtrInst &address_;
    llvm::Value *id_;
    llvm::Value *distance_;
    llvm::Type *element_;
    const Permuter &permuter_;
};

} // namespace nadir::compiler
