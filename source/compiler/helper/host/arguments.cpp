#include "compiler/helper/host/arguments.h"

#include "compiler/helper/host/item.h"
#include "compiler/helper/passes.h"

#include <llvm/IR/InstIterator.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

SmallVector<std::pair<Value *, HostInteger>> integersOf(Function &item) {
    SmallVector<std::pair<Value *, HostInteger>> found;
    const auto consider = [&](Value &value) {
        const unsigned bits = value.getType()->isIntegerTy() ? value.getType()->getIntegerBitWidth() : 0;
        if (value.use_empty() || !is_contained({8U, 16U, 32U, 64U}, bits))
            return;
        if (const auto offset = offsetInArguments(&value, bits / 8))
            found.emplace_back(&value, HostInteger{*offset, bits / 8});
    };
    for (Argument &parameter : drop_begin(item.args(), KernelParameters))
        if (slotOf(parameter).kind == backend::Parameter::Kind::Value)
            consider(parameter);
    for_each(instructions(item), consider);
    return found;
}

/// Gives an instruction operands that nothing else uses, some steps deep. It and they are added to `copies`.
void copyArithmetic(Instruction &user, SmallPtrSetImpl<const User *> &copies, unsigned steps = 4) {
    copies.insert(&user);
    for (Use &operand : user.operands()) {
        if (steps == 0 || !isa<BinaryOperator, ZExtInst, SExtInst, TruncInst>(operand))
            continue;
        Instruction *copy = cast<Instruction>(operand)->clone();
        copy->insertBefore(cast<Instruction>(operand));
        operand = copy;
        copyArithmetic(*copy, copies, steps - 1);
    }
}

} // namespace

std::optional<uint32_t> offsetInArguments(const Value *value, uint64_t bytes) {
    int64_t within = 0;
    const auto *load = dyn_cast<LoadInst>(value);
    if (load != nullptr) {
        APInt offset(64, 0);
        value =
            load->getPointerOperand()->stripAndAccumulateConstantOffsets(load->getDataLayout(), offset, true);
        within = offset.getSExtValue();
    }
    const auto *parameter = dyn_cast<Argument>(value);
    if (parameter == nullptr || parameter->getArgNo() < KernelParameters)
        return std::nullopt;
    // Only a structure is dereferenceable. The item reads it in place only if it never changes it.
    const backend::Parameter slot = slotOf(*parameter);
    if (load != nullptr && (slot.kind != backend::Parameter::Kind::Value || within < 0 ||
                            within + bytes > parameter->getDereferenceableBytes()))
        return std::nullopt;
    return slot.offset + within;
}

std::vector<HostInteger> findIntegers(Function &item) {
    // Each launch is checked against them.
    constexpr size_t most = 48;
    std::vector<HostInteger> integers;
    for (const auto &[value, integer] : integersOf(item))
        if (integers.size() < most && !is_contained(integers, integer))
            integers.push_back(integer);
    return integers;
}

void bindIntegers(Function &item, ArrayRef<HostInteger> integers) {
    DenseMap<Value *, Constant *> constants;
    for (const auto &[value, slot] : integersOf(item))
        for (const HostInteger &known : integers)
            if (known.offset == slot.offset && known.bytes == slot.bytes)
                constants[value] = ConstantInt::getSigned(value->getType(), known.value);
    // Where a result is left open, LLVM folds a real constant otherwise than the CPU computes with it. So
    // conversions to reals keep the argument, and a copy of the arithmetic on it.
    SmallPtrSet<const User *, 16> unbound;
    for (CastInst *conversion : instructionsOf<CastInst>(item))
        if (isa<SIToFPInst, UIToFPInst>(conversion))
            copyArithmetic(*conversion, unbound);
    for (const auto &[value, constant] : constants)
        value->replaceUsesWithIf(constant, [&](const Use &use) { return !unbound.contains(use.getUser()); });
}

HostBox interiorOf(const backend::Extent &groupSize, const HostFacts &facts) {
    HostBox box;
    for (const auto [size, count, first, end] : zip_equal(groupSize, facts.groupCount, box.first, box.end)) {
        // A launch is often rounded up to whole groups, and an argument then says where the data ends.
        int64_t items = int64_t{size} * count;
        for (const HostInteger &integer : facts.integers)
            if (integer.value < items && integer.value > int64_t{size} * (int64_t{count} - 1))
                items = integer.value;
        // The radius of most filters, and in a small launch that of most stencils.
        const int64_t margin = items >= 128 ? 8 : 1;
        first = static_cast<uint32_t>((margin + size - 1) / size);
        end = static_cast<uint32_t>(std::max<int64_t>(items - margin, 0) / size);
        if (end <= 2 * first) {
            first = 0;
            end = count != 0 ? count : HostShape::mostItems / size;
        }
    }
    return box;
}

} // namespace nadir::compiler
