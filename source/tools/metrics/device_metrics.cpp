#include "tools/metrics/device_metrics.h"

#include "base/structures.h"
#include "core/platform.h"
#include "entry_points.h"

namespace nadir::metrics {
namespace {

struct MetricsRegistry {
    std::mutex mutex;
    std::map<const core::Device *, std::unique_ptr<DeviceMetrics>> devices;
};

/// The groups that all of `sources` have, one from each of a device's parts.
std::vector<std::vector<Group::Part>> gatherParts(const std::vector<Source *> &sources) {
    std::vector<std::vector<Group::Part>> groups;
    for (backend::MetricGroup *group : sources.front()->groups())
        groups.push_back({{sources.front(), group}});
    for (Source *source : std::span(sources).subspan(1)) {
        for (backend::MetricGroup *group : source->groups()) {
            const auto same = std::ranges::find_if(groups, [&](const auto &parts) {
                const backend::GroupDefinition &a = parts.front().group->definition();
                const backend::GroupDefinition &b = group->definition();
                return a.name == b.name && a.sampling == b.sampling && a.identity == b.identity;
            });
            if (same != groups.end())
                same->push_back({source, group});
        }
    }
    std::erase_if(groups, [&](const auto &parts) { return parts.size() != sources.size(); });
    return groups;
}

std::vector<Group *> groupsFromHandles(DeviceMetrics &owner,
                                       std::span<const zet_metric_group_handle_t> handles) {
    std::vector<Group *> groups;
    for (auto *handle : handles)
        groups.push_back(&owner.requireOwn(fromHandle<Group>(handle, "an element of phMetricGroups")));
    return groups;
}

} // namespace

DeviceMetrics &DeviceMetrics::of(core::Device &device) {
    auto &registry = perProcess<MetricsRegistry>();
    const std::lock_guard lock(registry.mutex);
    std::unique_ptr<DeviceMetrics> &metrics = registry.devices[&device];
    if (!metrics)
        metrics = std::make_unique<DeviceMetrics>(device);
    return *metrics;
}

DeviceMetrics::DeviceMetrics(core::Device &device)
    : device_(device),
      enabled_(switchSetting("ZET_ENABLE_METRICS", core::Platform::get().settings().enableMetrics)) {}

void DeviceMetrics::enable() {
    setEnabled(true);
}

void DeviceMetrics::disable() {
    requireUnused();
    setEnabled(false);
}

void DeviceMetrics::setEnabled(bool enabled) {
    enabled_ = enabled;
    everEnabled_ = everEnabled_ || enabled;
    for (const auto &part : device_.subDevices())
        of(*part).setEnabled(enabled);
}

void DeviceMetrics::requireUnused() {
    for (const auto &part : device_.subDevices())
        of(*part).requireUnused();
    const std::lock_guard lock(mutex_);
    if (!users_.empty())
        fail(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
             "metric group {} still has a streamer, a query pool or a query",
             quote(users_.begin()->first->definition().name));
    if (!active_.empty())
        fail(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE, "metric group {} is still active",
             quote(active_.begin()->first->definition().name));
}

void DeviceMetrics::requireEnabled() const {
    if (!enabled_)
        fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE,
             "metrics are off: set ZET_ENABLE_METRICS=1 before zeInit, or call zetDeviceEnableMetricsExp");
}

const DeviceMetrics::Sources &DeviceMetrics::ownSources() {
    return sources_.get([&] {
        auto sources = std::make_unique<Sources>();
        for (auto &source : device_.adapter().openMetricSources())
            sources->push_back(std::make_unique<Source>(std::move(source)));
        return sources;
    });
}

const std::vector<std::unique_ptr<Group>> &DeviceMetrics::groups() {
    return groups_.get([&] {
        if (!everEnabled_)
            requireEnabled();
        std::vector<DeviceMetrics *> parts;
        for (const auto &part : device_.subDevices())
            parts.push_back(&of(*part));
        if (parts.empty())
            parts.push_back(this);
        auto groups = std::make_unique<std::vector<std::unique_ptr<Group>>>();
        std::vector<Error> obstacles;
        for (uint32_t domain = 0; domain < parts.front()->ownSources().size(); ++domain) {
            std::vector<Source *> sources(parts.size());
            std::ranges::transform(parts, sources.begin(),
                                   [&](DeviceMetrics *part) { return part->ownSources().at(domain).get(); });
            try {
                for (auto &groupParts : gatherParts(sources))
                    groups->push_back(std::make_unique<Group>(*this, domain, std::move(groupParts)));
            } catch (const Error &error) {
                rethrowIfExhausted(error);
                obstacles.push_back(error);
            }
        }
        if (groups->empty() && !obstacles.empty())
            throw Error(obstacles.front());
        for (const Error &obstacle : obstacles)
            log(LogLevel::Warning, text("some metric groups are missing: {}", obstacle.what()));
        return groups;
    });
}

Group &DeviceMetrics::requireOwn(Group &group) const {
    if (&group.owner() != this)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "this handle of metric group {} is another device's; each device and sub-device lists its own",
             quote(group.definition().name));
    return group;
}

void DeviceMetrics::activate(const std::vector<Group *> &groups) {
    requireEnabled();
    std::map<uint32_t, const Group *> byDomain;
    for (const Group *group : groups)
        if (const Group *other = byDomain.emplace(group->domain(), group).first->second; other != group)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "metric groups {} and {} are both of domain {}",
                 quote(other->definition().name), quote(group->definition().name), group->domain());
    const std::lock_guard lock(mutex_);
    std::erase_if(active_, [&](const auto &entry) { return std::ranges::count(groups, entry.first) == 0; });
    for (const Group *group : groups) {
        active_.try_emplace(group);
        try {
            programIfNeeded(*group);
        } catch (...) {
            active_.erase(group);
            throw;
        }
    }
}

void DeviceMetrics::programIfNeeded(const Group &group) {
    const auto entry = active_.find(&group);
    if (entry == active_.end() || !entry->second.empty() || !users_.contains(&group) ||
        group.definition().sampling != ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED)
        return;
    Programming programming;
    for (const Group::Part &part : group.parts())
        programming.push_back(part.source->activate(*part.group));
    entry->second = std::move(programming);
}

void DeviceMetrics::requireActive(const Group &group) {
    const std::lock_guard lock(mutex_);
    if (!active_.contains(&group))
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE,
             "metric group {} is not active; pass it to zetContextActivateMetricGroups first",
             quote(group.definition().name));
}

std::shared_ptr<void> DeviceMetrics::use(const Group &group) {
    std::unique_lock lock(mutex_);
    ++users_[&group];
    lock.unlock();
    std::shared_ptr<void> usage(this, [this, &group](void *) {
        const std::lock_guard leaving(mutex_);
        if (--users_[&group] == 0)
            users_.erase(&group);
    });
    const std::lock_guard programming(mutex_);
    programIfNeeded(group);
    return usage;
}

std::vector<backend::Operation> DeviceMetrics::memoryBarriers() {
    requireEnabled();
    const std::lock_guard lock(mutex_);
    std::vector<backend::Operation> barriers;
    // A barrier is for a queue, so that of one part serves them all.
    std::ranges::transform(active_, std::back_inserter(barriers), [](const auto &entry) {
        return entry.first->parts().front().source->memoryBarrier();
    });
    return barriers;
}

void requireMetricsQueue(const core::CommandList &list) {
    list.requireOpen();
    if ((list.queueGroup().flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_METRICS) == 0)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
             "the list is for queue group {}, which lacks ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_METRICS",
             list.ordinal());
}

void zetDeviceEnableMetricsExp(core::Device &device) {
    DeviceMetrics::of(device).enable();
}

void zetDeviceDisableMetricsExp(core::Device &device) {
    DeviceMetrics::of(device).disable();
}

void zetMetricGroupGet(core::Device &device, uint32_t &count, zet_metric_group_handle_t *groups) {
    enumerateHandles(count, groups, DeviceMetrics::of(device).groups());
}

void zetContextActivateMetricGroups(core::Context &context, core::Device &device, uint32_t count,
                                    zet_metric_group_handle_t *handles) {
    DeviceMetrics &metrics = DeviceMetrics::of(context.requireMember(device));
    metrics.activate(groupsFromHandles(metrics, {handles, count}));
}

void zetDeviceGetConcurrentMetricGroupsExp(core::Device &device, uint32_t count,
                                           zet_metric_group_handle_t *handles, uint32_t *roundSizes,
                                           uint32_t *roundCount) {
    if (roundCount == nullptr || (handles == nullptr && count != 0))
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "phMetricGroups or pConcurrentGroupCount is null");
    // Round n has the n-th group of each domain.
    std::vector<std::vector<Group *>> rounds;
    std::map<uint32_t, size_t> nextRound;
    for (Group *group : groupsFromHandles(DeviceMetrics::of(device), {handles, count})) {
        const size_t round = nextRound[group->domain()]++;
        rounds.resize(std::max(rounds.size(), round + 1));
        rounds[round].push_back(group);
    }
    for (const auto &round : rounds)
        handles = std::ranges::transform(round, handles, &Group::handle).out;
    enumerate(*roundCount, roundSizes, rounds,
              [](uint32_t &size, const auto &round) { size = static_cast<uint32_t>(round.size()); });
}

void zetCommandListAppendMetricMemoryBarrier(core::CommandList &list) {
    requireMetricsQueue(list);
    for (backend::Operation &barrier : DeviceMetrics::of(list.device()).memoryBarriers())
        list.append(std::move(barrier), {});
}

} // namespace nadir::metrics
