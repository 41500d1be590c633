// Whom a work-item meets at a barrier, at a collective, or in a call that leads to one. Such an instruction
// is a meeting. Its company is an attribute of the call, which every copy of the call keeps.
#pragma once

#include <llvm/IR/Instructions.h>

namespace nadir::compiler {

/// Bits, as a function may hold meetings of several kinds.
enum Company : uint8_t {
    Alone = 0,
    /// The lanes that come to this instruction in the same round of each loop around it.
    ActiveLanes = 1,
    /// The same lanes, but the program is taken to bring all of the sub-group.
    WholeSubGroup = 2,
    /// All work-items of the group that have not ended, however many rounds of any loop each has made.
    WholeGroup = 4,
};

inline constexpr const char *companyAttribute = "nadir-company";

inline unsigned companyOf(const llvm::Instruction &instruction) {
    const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    unsigned company = Alone;
    if (call != nullptr && call->isConvergent())
        call->getFnAttr(companyAttribute).getValueAsString().getAsInteger(10, company);
    return company;
}

inline bool isMeeting(const llvm::Instruction &instruction) {
    return companyOf(instruction) != Alone;
}

inline void setCompany(llvm::CallInst &call, unsigned company) {
    call.addFnAttr(llvm::Attribute::get(call.getContext(), companyAttribute, std::to_string(company)));
}

} // namespace nadir::compiler
