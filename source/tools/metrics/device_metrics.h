#pragma once

#include "core/command_list.h"
#include "tools/metrics/group.h"

namespace nadir::metrics {

/// The groups of one device, from all of its sources, and which of them are active. It lives as long as the
/// process, and any thread may use it.
///
/// Activating a group only notes the wish. The hardware is programmed when a streamer or a query pool needs
/// it, so a profiler may activate first and decide later, and a group that is never used costs nothing.
class DeviceMetrics {
public:
    /// Makes it on first use.
    static DeviceMetrics &of(core::Device &device);

    explicit DeviceMetrics(core::Device &device);

    core::Device &device() const { return device_; }

    /// These two also act on its sub-devices.
    void enable();
    void disable();

    /// Once listed they stay so. Until then it throws if metrics are off, or if no source is available.
    const std::vector<std::unique_ptr<Group>> &groups();
    /// Returns `group`; throws unless it is one of this device's.
    Group &requireOwn(Group &group) const;
    void requireEnabled() const;

    void activate(const std::vector<Group *> &groups);
    /// Throws unless the group is among those last activated.
    void requireActive(const Group &group);

    /// While the result lives, metrics cannot be turned off. A group for queries is programmed whenever it is
    /// active.
    std::shared_ptr<void> use(const Group &group);

    /// Those of the active groups' sources.
    std::vector<backend::Operation> memoryBarriers();

private:
    using Sources = std::vector<std::unique_ptr<Source>>;
    using Programming = std::vector<std::shared_ptr<void>>;

    /// Those that measure all of this device at once.
    const Sources &ownSources();
    void requireUnused();
    void setEnabled(bool enabled);
    /// The caller holds the mutex.
    void programIfNeeded(const Group &group);

    core::Device &device_;
    std::atomic<bool> enabled_{false};
    /// From then on its groups are listed.
    std::atomic<bool> everEnabled_{enabled_.load()};
    Lazy<Sources> sources_;
    Lazy<std::vector<std::unique_ptr<Group>>> groups_;
    std::mutex mutex_;
    std::map<const Group *, Programming> active_;
    std::map<const Group *, size_t> users_;
};

/// Throws unless metric commands can run where the list does.
void requireMetricsQueue(const core::CommandList &list);

} // namespace nadir::metrics
