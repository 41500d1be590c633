#pragma once

#include "os_interface/windows/d3dkmt.h"

#include <mutex>
#include <optional>
#include <vector>

namespace nadir::os {

/// A GPU as Windows' graphics kernel has it. Any thread may use it, and failures are Errors.
class DisplayAdapter {
public:
    /// Every one that Windows lists, of any vendor.
    static std::vector<std::unique_ptr<DisplayAdapter>> findAll();

    explicit DisplayAdapter(const d3dkmt::AdapterInfo &info);

    LUID luid() const { return luid_; }

    /// `Facts` is one of the structures that d3dkmt::QueryAdapterInfo can ask for.
    template <class Facts>
    Facts query(Facts facts = {}) {
        d3dkmt::check(ask(Facts::type, &facts, sizeof facts), "ask Windows about the GPU");
        return facts;
    }

    /// For facts that a driver need not give.
    template <class Facts>
    std::optional<Facts> probe(Facts facts = {}) {
        return ask(Facts::type, &facts, sizeof facts) >= 0 ? std::optional(facts) : std::nullopt;
    }

    /// Passes private data to the GPU's kernel driver, which may change it.
    void escape(std::span<std::byte> data);

private:
    class Handles;

    /// Handles die with a reset of the GPU, so after that they are opened again.
    template <class Call>
    d3dkmt::Status withHandles(Call call);
    d3dkmt::Status ask(uint32_t type, void *data, uint32_t bytes);

    const LUID luid_;
    std::mutex mutex_;
    std::shared_ptr<Handles> handles_;
};

} // namespace nadir::os
