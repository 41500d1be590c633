#pragma once

#include "base/error.h"
#include "base/lazy.h"
#include "devices/intel/linux/kernel_driver.h"
#include "os_interface/clock.h"
#include "os_interface/linux/attribute.h"
#include "os_interface/linux/udev.h"

#include <memory>

namespace nadir::intel {

/// A card's "drm/cardN" and "hwmon/hwmonN" may get other numbers when its kernel driver restarts. This is
/// where a path through one of them leads now.
fs::path renumbered(const fs::path &path);

/// One GPU under its kernel driver. It lives as long as the process, and any thread may use it.
class Card {
public:
    /// Opens the node. Throws an Error if it cannot.
    explicit Card(const os::RenderNode &found);

    const KernelDriver &kernel() const { return kernel_; }
    Folders folders() const { return {folders_.device, renumbered(folders_.card)}; }
    /// The first call asks the kernel.
    const Hardware &hardware() const;
    /// See KernelDriver::findObstacle().
    const char *obstacle() const { return obstacle_; }
    /// "0000:03:00.0"
    std::string slot() const { return folders_.device.filename(); }

    /// The descriptors that are open on its nodes, under whatever name.
    std::vector<os::OpenFile> findOpenFiles() const;

    /// A setting of several files is planned and written by one thread at a time.
    std::unique_lock<std::mutex> takeSettersTurn() { return std::unique_lock(settersMutex_); }

    /// The render node. It is opened again after closeNode(), or after the kernel driver has been restarted.
    std::shared_ptr<const os::DrmFile> node() const;
    void closeNode() const;

    /// The node, for work. The process is one of the card's users from then on.
    std::shared_ptr<const os::DrmFile> use();
    bool isUsed() const { return used_; }
    /// Whether it is the render node that this object holds, and no work has needed that.
    bool onlyWatches(os::OpenFile file) const;

    /// Calls `query(node)`, with the node of the kernel driver that has the card now.
    template <class Query>
    auto ask(Query query) const {
        try {
            return query(*node());
        } catch (const Error &error) {
            if (error.code() != ZE_RESULT_ERROR_DEVICE_LOST)
                throw;
            closeNode();
            return query(*node());
        }
    }

    /// Whether it is suspended to save power. Then nearly any ioctl or reading would wake it.
    /// Throws DEVICE_LOST if it has left the machine.
    bool isAsleep();
    bool isWedged();

private:
    const Folders folders_;
    const KernelDriver &kernel_;
    const char *const obstacle_;
    const uint32_t deviceId_;
    mutable Lazy<Hardware> hardware_;
    std::optional<os::Attribute> powerState_;
    /// A poll of many sensors looks at the power state once.
    std::atomic<os::Deadline> awakeUntil_;
    std::atomic<bool> used_ = false;
    std::mutex settersMutex_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const os::DrmFile> node_;
};

} // namespace nadir::intel
