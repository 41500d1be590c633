#include "devices/intel/windows/kmd.h"

#include "base/log.h"

#include <algorithm>

namespace nadir::intel::kmd {
namespace {

struct Refusal {
    ze_result_t result;
    const char *reason;
};

Refusal explain(uint32_t code) {
    switch (code) {
    case 3:
        return {ZE_RESULT_ERROR_NOT_AVAILABLE, "the GPU's firmware has not answered in time"};
    case 14:
    case 28:
        return {ZE_RESULT_ERROR_NOT_AVAILABLE, "the kernel driver is not ready"};
    case 6:
        return {ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, "overclocking is locked"};
    case 4:
    case 8:
    case 9:
    case 12:
        return {ZE_RESULT_ERROR_INVALID_ARGUMENT, "the value is out of range"};
    case 7:
    case 10:
    case 13:
    case 15:
    case 16:
    case 18:
    case 19:
    case 21:
        return {ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "this GPU does not offer it"};
    default:
        return {ZE_RESULT_ERROR_UNKNOWN, "the kernel driver has failed"};
    }
}

} // namespace

Reply::Reply(const Request &request, os::KmdReply reply)
    : name_(request.name), isSetter_(request.command != Request::Command::Get), reply_(std::move(reply)) {}

void Reply::check() const {
    if (hasSucceeded())
        return;
    const Refusal refusal = explain(reply_.code);
    fail(refusal.result, "cannot {} the {}: {} (code {})", isSetter_ ? "set" : "read", name_, refusal.reason,
         reply_.code);
}

bool Reply::isOffered() const {
    // What a GPU lacks may also get the code of a general failure.
    if (explain(reply_.code).result == ZE_RESULT_ERROR_NOT_AVAILABLE)
        check();
    return hasSucceeded();
}

void Reply::requireBytes(size_t bytes) const {
    check();
    if (size() < bytes)
        fail(ZE_RESULT_ERROR_UNKNOWN, "the kernel driver gives the {} in {} bytes; it needs {}", name_,
             size(), bytes);
}

Replies Driver::ask(const Requests &requests) {
    const std::vector<os::KmdRequest> plain(requests.begin(), requests.end());
    Replies replies;
    for (os::KmdReply &reply : os::exchangeWithKmd(adapter_, escapeCode_, plain))
        replies.emplace_back(requests[replies.size()], std::move(reply));
    return replies;
}

void Driver::command(const Requests &setters, const Requests &undo) {
    try {
        const Replies replies = ask(setters);
        ++commandCount_;
        std::ranges::for_each(replies, &Reply::check);
    } catch (const Error &) {
        // An answer that is not sound may still follow a change.
        try {
            ask(undo);
        } catch (const Error &error) {
            log(LogLevel::Warning, text("a failed change may not be taken back: {}", error.what()));
        }
        ++commandCount_;
        throw;
    }
}

void Driver::change(const Requests &setters) {
    const std::lock_guard lock(changing_);
    Requests getters = setters;
    for (Request &getter : getters) {
        getter.command = Request::Command::Get;
        getter.data.clear();
    }
    const Replies before = ask(getters);
    Requests undo = setters;
    for (size_t i = 0; i < undo.size(); ++i)
        if (undo[i].data.size() == 1)
            undo[i].data = {before[i].value()};
        else
            std::ranges::copy(before[i].value<std::array<uint32_t, 2>>(), undo[i].data.begin());
    command(setters, undo);
}

} // namespace nadir::intel::kmd
