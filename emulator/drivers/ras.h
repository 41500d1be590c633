// drm-ras, the generic netlink family through which xe gives its error counters.
#pragma once

#include "machine/machine.h"

namespace nadir::emulator {

inline constexpr std::array<std::string_view, 2> rasSeverities{"correctable-errors", "uncorrectable-errors"};
/// By error id, which starts at 1.
inline constexpr std::array<std::string_view, 6> rasComponents{
    "", "core-compute", "soc-internal", "device-memory", "pcie", "fabric"};

bool hasRas(const Card &card);

/// The datagrams that answer one request. drm-ras is the only family that the controller knows.
std::vector<std::string> answerGenericNetlink(Machine &machine, const Caller &caller,
                                              std::string_view request, std::uint32_t port);

} // namespace nadir::emulator
