// The bytes of Sysman's requests to Intel's kernel-mode driver, and of its replies. It needs nothing of
// Windows.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace nadir::os {

struct KmdRequest {
    enum class Command : uint8_t { Get, Set, RegisterEvent };

    uint32_t id;
    Command command;
    uint32_t component;
    /// Usually which of the component's domains is meant.
    uint32_t parameter;
    std::vector<uint32_t> data;
};

struct KmdReply {
    /// 0 if the request has succeeded.
    uint32_t code;
    std::vector<std::byte> data;
};

/// The requests, or the replies.
struct KmdBlock {
    /// The interface's version going in, and a status coming out.
    uint32_t lead;
    uint32_t count;
    uint32_t usedBytes;
    std::array<std::byte, 2048> contents;
};

KmdBlock encodeRequests(std::span<const KmdRequest> requests);
/// Adds one for each request. Throws an Error if the block does not fit them.
void decodeReplies(const KmdBlock &block, std::span<const KmdRequest> requests,
                   std::vector<KmdReply> &replies);

} // namespace nadir::os
