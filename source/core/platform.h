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
    /// Never empty.
    const std::vector<std::unique_ptr<Driver>> &drivers() const { return drivers_; }

    /// Throws UNINITIALIZED if its settings are wrong.
    const Hierarchy &hierarchy();

private:
    Settings settings_;
    std::vector<std::unique_ptr<Driver>> drivers_;
    Lazy<Hierarchy> hierarchy_;
};

} // namespace nadir::core
