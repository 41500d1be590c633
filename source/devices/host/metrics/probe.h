#pragma once

#include "backend/command.h"

#include <functional>

namespace nadir::host {

/// The host's kind of probe: a function that a queue's thread calls. It must not throw.
struct Probe final : backend::Probe {
    explicit Probe(std::function<void()> function) : run(std::move(function)) {}

    static backend::Operation of(std::function<void()> function) {
        return backend::Measure{std::make_shared<Probe>(std::move(function))};
    }

    const std::function<void()> run;
};

} // namespace nadir::host
