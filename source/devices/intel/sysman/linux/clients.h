#pragma once

#include "devices/intel/linux/card.h"

#include <array>

namespace nadir::intel {

zes_engine_type_flags_t engineTypeOf(EngineClass kind);

/// The users of a card that this process may inspect: its own user's, or for root everybody's.
class Clients {
public:
    explicit Clients(Card &card) : card_(card) {}

    std::vector<zes_process_state_t> processes();

    /// By class of engine: how long they have worked for all clients, living or gone, since the first call.
    std::array<double, engineClasses> busySeconds();

private:
    /// While the card sleeps, what the clients last said still holds, and asking again would wake it.
    void scan();

    Card &card_;
    std::mutex mutex_;
    std::map<os::OpenFile, os::DrmClient> files_;
    /// By client id, at the last call. Empty before the first.
    std::optional<std::map<uint64_t, std::array<double, engineClasses>>> counted_;
    std::array<double, engineClasses> busySeconds_{};
};

} // namespace nadir::intel
