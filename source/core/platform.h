#pragma once

#include "base/settings.h"
#include "core/driver.h"

namespace nadir::core {

/// The process's settings and drivers. Every way of initialising leads to the same one.
class Platform {
public:
    /// Makes it on first use. Throws UNINITIALIZED if there is no device; the next call looks again.
    static Platform &get();

    Platform();

    const Settings &settings() const { return settings_; }
    /// Every driver that has found a device: what Sysman lists. Never empty.
    const std::vector<std::unique_ptr<Driver>> &drivers() const { return drivers_; }
    /// What the core API lists. The first call starts the vendors' compute runtimes, which zeInit must not
    /// do, as the loader may call that from inside zesInit. A driver whose runtime fails is left out, and the
    /// host's may take its place. Throws if none is left.
    const std::vector<Driver *> &computeDrivers();
    bool isFallback(const Driver &driver) const {
        return computeDrivers_.peek() != nullptr && &driver == fallback_.get();
    }

    /// Throws UNINITIALIZED if its settings are wrong.
    const Hierarchy &hierarchy();

private:
    std::vector<Driver *> startCompute();

    Settings settings_;
    std::vector<std::unique_ptr<Driver>> drivers_;
    std::unique_ptr<Driver> fallback_;
    Lazy<std::vector<Driver *>> computeDrivers_;
    Lazy<Hierarchy> hierarchy_;
};

} // namespace nadir::core
