#include "compiler/helper/functions.h"
#include "compiler/helper/host/frame.h"
#include "compiler/helper/simd/linear.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

/// The loads and stores of a variable, if nothing else sees its address and all are of one aligned size.
struct ElementAccesses {
    SmallVector<Use *> addresses;
    uint64_t bytes = 0;

    bool collect(Instruction &pointer) {
        for (Use &use : pointer.uses()) {
            auto *user = cast<Instruction>(use.getUser());
            if (isa<GetElementPtrInst, AddrSpaceCastInst>(user)) {
                if (!collect(*user))
                    return false;
                continue;
            }
            if (!isa<LoadInst>(user) &&
                !(isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex()))
                return false;
            const uint64_t size = pointer.getDataLayout().getTypeStoreSize(getLoadStoreType(user));
            if (!isPowerOf2_64(size) || getLoadStoreAlignment(user) < size || (bytes != 0 && size != bytes))
                return false;
            bytes = size;
            addresses.push_back(&use);
        }
        return bytes != 0;
    }
};

/// Puts the lanes' elements side by side, so that the same index in every lane is one vector access. That is
/// sound as nothing else sees the address, and as aligned accesses of one size either coincide or lie apart.
void interleave(const ElementAccesses &accesses, Value *start, Value *lane, unsigned lanes) {
    for (Use *address : accesses.addresses) {
        auto *access = cast<Instruction>(address->getUser());
        IRBuilder<> b(access);
        Value *offset =
            b.CreatePtrDiff(b.getInt8Ty(), b.CreatePointerCast(*address, start->getType()), start);
        Value *spread = b.CreateAdd(b.CreateMul(offset, b.getInt64(lanes)),
                                    b.CreateMul(lane, b.getInt64(accesses.bytes)));
        *address = b.CreatePtrAdd(start, spread);
        if (auto *load = dyn_cast<LoadInst>(access))
            load->setAlignment(Align(accesses.bytes));
        else
            cast<StoreInst>(access)->setAlignment(Align(accesses.bytes));
    }
}

} // namespace

void placePrivateVariables(Function &function, unsigned lanes) {
    for (AllocaInst *variable : instructionsOf<AllocaInst>(function)) {
        const uint64_t bytes =
            alignTo(variable->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero()),
                    variable->getAlign());
        IRBuilder<> b(variable);
        const Align alignment = std::max(variable->getAlign(), Align(lanes == 1 ? 1 : 64));
        Value *start = b.CreatePtrAdd(parameterWith(function, frameAttribute),
                                      b.getInt64(reserveInFrame(function, bytes * lanes, alignment)));
        Value *lane = b.CreateZExt(parameterWith(function, laneAttribute), b.getInt64Ty());
        if (ElementAccesses accesses;
            lanes > 1 && accesses.collect(*variable) && accesses.bytes <= alignment.value())
            interleave(accesses, start, lane, lanes);
        else
            start = b.CreatePtrAdd(start, b.CreateMul(lane, b.getInt64(bytes)));
        replaceInstruction(*variable, b.CreatePointerCast(start, variable->getType()));
    }
}

} // namespace nadir::compiler
