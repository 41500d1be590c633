// OA and stall streams: how each kernel driver offers them, and what both do alike.
#pragma once

#include "drivers/client.h"

struct drm_i915_perf_open_param;

namespace nadir::emulator {

/// The card's folder of configurations, and its driver's sysctls.
void addObservationFiles(Tree &tree, Card &card);
/// EACCES, unless the caller is privileged or the driver's sysctl lets everybody observe.
void requireObserver(const Client &client, const Caller &caller);

/// An array of addresses and values in the caller's memory, and the kinds of register that it may name.
struct OaWrites {
    enum Kinds : std::uint8_t { multiplexers = 1, counters = 2, flexible = 4, any = 7 };

    std::uint64_t address;
    std::uint32_t count;
    Kinds kinds;
};
/// Returns its id.
std::uint64_t addOaConfiguration(Client &client, const Caller &caller, std::string_view uuid,
                                 std::initializer_list<OaWrites> lists);
void removeOaConfiguration(Client &client, std::uint64_t id);

/// The replies to xe's two queries.
std::string xeOaUnits(const Card &card);
std::string xeStallUnit(const Card &card);
Reply openStallStream(Client &client, const Caller &caller,
                      const std::map<std::uint32_t, std::uint64_t> &properties);
Reply openPrelimStallStream(Client &client, const Caller &caller, const drm_i915_perf_open_param &request);

Reply i915Perf(Client &client, Ioctl &call);

} // namespace nadir::emulator
