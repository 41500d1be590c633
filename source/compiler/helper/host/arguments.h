// What a form may know of the argument block and of the launch.
#pragma once

#include "compiler/helper/host/plan.h"

namespace nadir::compiler {

/// Where in the argument block an item has this value of so many bytes from, if it is a parameter or a member
/// of one.
std::optional<uint32_t> offsetInArguments(const llvm::Value *value, uint64_t bytes);

/// The integers there that the item uses, without their values.
std::vector<HostInteger> findIntegers(llvm::Function &item);

/// Replaces those integers by their values.
void bindIntegers(llvm::Function &item, llvm::ArrayRef<HostInteger> integers);

/// The groups that lie some work-items away from each edge of the launch. In a dimension that has too few, or
/// whose count is not known, that is all of them.
HostBox interiorOf(const backend::Extent &groupSize, const HostFacts &facts);

} // namespace nadir::compiler
