#include "os_interface/windows/kmd_escape.h"

#include <cstring>
#include <numeric>

namespace nadir::os {
namespace {

constexpr uint32_t sysmanOperation = 35;
/// No request or reply that Nadir uses has more than 32 bytes.
constexpr size_t mostRequestsInEscape = 60;

struct PowerEscape {
    /// These two are of the body.
    uint32_t bytes, checksum;
    uint32_t code, reserved;
    struct Body {
        uint32_t operation, error;
        uint32_t inBytes, padding;
        const KmdBlock *in;
        uint32_t outBytes, morePadding;
        KmdBlock *out;
    } body;
};

static_assert(sizeof(KmdBlock) == 2060 && sizeof(PowerEscape) == 56);

} // namespace

std::vector<KmdReply> exchangeWithKmd(DisplayAdapter &adapter, uint32_t escapeCode,
                                      std::span<const KmdRequest> requests) {
    std::vector<KmdReply> replies;
    while (replies.size() < requests.size()) {
        const auto batch = requests.subspan(replies.size(),
                                            std::min(mostRequestsInEscape, requests.size() - replies.size()));
        const KmdBlock in = encodeRequests(batch);
        KmdBlock out{};
        PowerEscape escape{.bytes = sizeof(PowerEscape::Body),
                           .code = escapeCode,
                           .body = {.operation = sysmanOperation,
                                    .inBytes = sizeof in,
                                    .in = &in,
                                    .outBytes = sizeof out,
                                    .out = &out}};
        std::array<uint32_t, sizeof escape.body / sizeof(uint32_t)> words{};
        std::memcpy(words.data(), &escape.body, sizeof words);
        escape.checksum = std::reduce(words.begin(), words.end());
        adapter.escape(std::as_writable_bytes(std::span(&escape, 1)));
        decodeReplies(out, batch, replies);
    }
    return replies;
}

} // namespace nadir::os
