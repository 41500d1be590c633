#include "meeting.h"

#include <algorithm>
#include <stdexcept>

namespace {

uint64_t combine(OracleFold fold, uint64_t left, uint64_t right) {
    const bool isLessWhenSigned = static_cast<int64_t>(left) < static_cast<int64_t>(right);
    switch (fold) {
    case FoldAdd:
        return left + right;
    case FoldMin:
        return std::min(left, right);
    case FoldMax:
        return std::max(left, right);
    case FoldSignedMin:
        return isLessWhenSigned ? left : right;
    case FoldSignedMax:
        return isLessWhenSigned ? right : left;
    case FoldOr:
        return left | right;
    case FoldXor:
        return left ^ right;
    }
    throw std::logic_error("unknown fold");
}

} // namespace

void answer(std::span<Request *const> requests) {
    const Request &first = *requests.front();
    uint64_t total = first.operand;
    for (Request *request : requests) {
        if (request->form != first.form || request->fold != first.fold)
            throw std::runtime_error("work-items meet at different collectives");
        const uint64_t before = total;
        total = combine(first.fold, total, request->value);
        request->result = first.form == FormExclusive ? before : total;
    }
    // A source that does not exist gives an undefined value, which must not reach a result.
    static uint64_t undefined = 0;
    for (Request *request : requests) {
        if (first.form == FormReduce)
            request->result = total;
        else if (first.form == FormFirst)
            request->result = first.value;
        else if (first.form == FormPick)
            request->result =
                request->operand < requests.size() ? requests[request->operand]->value : ++undefined;
    }
}
