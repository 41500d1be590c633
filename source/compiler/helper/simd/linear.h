// The operations that keep values linear, and on what condition.
#pragma once

#include "compiler/helper/simd/shape.h"

#include <llvm/IR/IRBuilder.h>

namespace nadir::compiler {

/// Marks the parameter that is the lane's number. Its `range` attribute holds for all lanes.
inline constexpr const char *laneAttribute = "nadir-lane";

struct LinearRule {
    /// What must be true of one operand's lanes, from its first to its last.
    enum class Condition : uint8_t {
        None,
        NoUnsignedWrap,
        NoSignedWrap,
        /// They differ only below bit `bit`.
        SameHighBits,
        /// They differ only below the lowest bit that the other operand clears.
        KeptByMask,
        /// They differ only below the lowest bit that the other operand sets.
        BelowOtherBits,
        /// A select takes them all. The vectorizer tests that on the vector of conditions.
        Selected,
        /// Divided by the other operand, they give one quotient.
        SameQuotient,
        /// The minimum or maximum leaves them all as they are.
        Unclamped,
    };

    Shape result = Shape::varying();
    Condition condition = Condition::None;
    unsigned operand = 0;
    unsigned bit = 0;
};

using ShapeOf = llvm::function_ref<Shape(const llvm::Value *)>;

/// For an instruction without side effects, not a phi, that has an operand which is not uniform.
LinearRule findLinearRule(const llvm::Instruction &instruction, ShapeOf shapeOf, unsigned lanes);

/// Whether an integer is negative in no lane, active or not, and greater in each lane than in the one before.
bool risesWithLane(const llvm::Value &value, ShapeOf shapeOf, unsigned lanes, const llvm::DataLayout &layout);

/// An i1: whether the rule's condition holds. `first` is a copy of the instruction that works on its
/// operands' bases, and `stride` is that of the rule's operand.
llvm::Value *testLinearRule(llvm::IRBuilder<> &builder, const LinearRule &rule, llvm::Instruction &first,
                            int64_t stride, unsigned lanes);

} // namespace nadir::compiler
