// Which devices an application sees: ZE_FLAT_DEVICE_HIERARCHY, then ZE_AFFINITY_MASK. Sysman ignores both.
#pragma once

#include "backend/adapter.h"
#include "base/settings.h"

namespace nadir::core {

/// What the mask leaves of a device.
struct Visible {
    backend::Adapter *adapter;
    /// The whole device that it is, or is a part of.
    backend::Adapter *card;
    /// Empty where all of the adapter's parts are visible, at every depth.
    std::vector<Visible> someParts;

    std::vector<Visible> parts() const;
};

class Hierarchy {
public:
    /// Throws UNINITIALIZED, naming the variable, for a malformed value and for a mask that leaves no device.
    /// Warns of the entries that name no device of any of the `backends`.
    Hierarchy(const Settings &settings, std::span<backend::Backend *const> backends);

    /// The devices that have no parent.
    std::vector<Visible> roots(backend::Backend &backend) const;
    /// Whether zeDeviceGet gives the roots' leaves instead of the roots.
    bool listsLeaves() const { return mode_ == Mode::Combined; }

private:
    enum class Mode : uint8_t { Composite, Flat, Combined };

    struct Entry {
        std::string text;
        std::vector<uint32_t> path;
    };

    std::vector<backend::Adapter *> inOrder(backend::Backend &backend) const;
    /// Null if the back end has no such device.
    backend::Adapter *find(const Entry &entry, backend::Backend &backend) const;

    Mode mode_ = Mode::Composite;
    bool byPciAddress_ = false;
    std::vector<Entry> mask_;
};

} // namespace nadir::core
