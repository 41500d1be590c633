#pragma once

#include "backend/command.h"

#include <functional>

namespace nadir::intel {

class Channel;

/// An Intel GPU's kind of probe. It has one of the two functions, and neither may throw.
struct Probe final : backend::Probe {
    static backend::Operation onEngine(std::function<void(Channel &)> write) {
        const auto probe = std::make_shared<Probe>();
        probe->write = std::move(write);
        return backend::Measure{probe};
    }

    static backend::Operation onHost(std::function<void()> run) {
        const auto probe = std::make_shared<Probe>();
        probe->run = std::move(run);
        return backend::Measure{probe};
    }

    static const Probe &of(const backend::Measure &measure) {
        return static_cast<const Probe &>(*measure.probe);
    }

    /// Writes a few commands, each time that the probe is submitted.
    std::function<void(Channel &)> write;
    /// Runs on the queue's thread, while the queue has nothing on the GPU.
    std::function<void()> run;
};

} // namespace nadir::intel
