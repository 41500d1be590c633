// Batches of Sysman requests to Intel's kernel-mode driver (KMD), each in one driver-private escape.
#pragma once

#include "os_interface/windows/display_adapter.h"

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

/// A reply for each request, in order. A request may fail alone; what fails them all is an Error, as is an
/// answer that does not fit the requests. More than 60 take another escape.
std::vector<KmdReply> exchangeWithKmd(DisplayAdapter &adapter, uint32_t escapeCode,
                                      std::span<const KmdRequest> requests);

} // namespace nadir::os
