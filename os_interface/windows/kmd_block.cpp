#include "os_interface/windows/kmd_block.h"

#include "base/error.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace nadir::os {
namespace {

/// 1.0.0, with the major number in the second byte.
constexpr uint32_t kmdInterfaceVersion = 1 << 8;
constexpr uint32_t longestKmdValue = 128;

struct ReplyHeader {
    uint32_t id, component, code, dataBytes;
};

[[noreturn]] void failGarbled(const std::string &cause) {
    fail(ZE_RESULT_ERROR_UNKNOWN, "the answer of the GPU's kernel driver is not sound: {}", cause);
}

} // namespace

KmdBlock encodeRequests(std::span<const KmdRequest> requests) {
    KmdBlock block{.lead = kmdInterfaceVersion, .count = static_cast<uint32_t>(requests.size())};
    const auto append = [&](std::span<const uint32_t> words) {
        if (words.size_bytes() >= block.contents.size() - block.usedBytes)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "the requests do not fit into one escape");
        std::ranges::copy(std::as_bytes(words), block.contents.begin() + block.usedBytes);
        block.usedBytes += static_cast<uint32_t>(words.size_bytes());
    };
    for (const KmdRequest &request : requests) {
        append(std::array{request.id, static_cast<uint32_t>(request.command), request.component,
                          request.parameter, static_cast<uint32_t>(std::span(request.data).size_bytes())});
        append(request.data);
    }
    return block;
}

void decodeReplies(const KmdBlock &block, std::span<const KmdRequest> requests,
                   std::vector<KmdReply> &replies) {
    if (block.lead != 0)
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "the GPU's kernel driver has failed the requests, with status {}",
             block.lead);
    if (block.count != requests.size())
        failGarbled(text("it has {} replies to {} requests{}", block.count, requests.size(),
                         block.count == 0 ? "; is NADIR_KMD_ESCAPE_CODE right?" : ""));
    if (block.usedBytes > block.contents.size())
        failGarbled(text("it claims {} bytes of a buffer of {}", block.usedBytes, block.contents.size()));
    auto rest = std::span(block.contents).first(block.usedBytes);
    const auto take = [&](size_t bytes) {
        if (bytes > rest.size())
            failGarbled(text("it is cut: {} bytes are missing", bytes - rest.size()));
        return std::exchange(rest, rest.subspan(bytes)).first(bytes);
    };
    for (const KmdRequest &request : requests) {
        ReplyHeader header{};
        std::memcpy(&header, take(sizeof header).data(), sizeof header);
        if (header.id != request.id || header.component != request.component)
            failGarbled(text("request {} of component {} has the reply to request {} of component {}",
                             request.id, request.component, header.id, header.component));
        if (header.dataBytes > longestKmdValue)
            failGarbled(text("a value has {} bytes; the most is {}", header.dataBytes, longestKmdValue));
        const auto data = take(header.dataBytes);
        replies.push_back({header.code, {data.begin(), data.end()}});
    }
    if (!rest.empty())
        failGarbled(text("{} bytes follow the last reply", rest.size()));
}

} // namespace nadir::os
