#pragma once

#include "base/handle.h"
#include "base/lazy.h"
#include "tools/metrics/decoder.h"
#include "tools/metrics/source.h"

namespace nadir::metrics {

class DeviceMetrics;

class Metric : public Object<Metric, zet_metric_handle_t> {
public:
    static constexpr const char *noun = "a metric";

    explicit Metric(const backend::MetricDefinition &definition) : definition_(definition) {}

    const backend::MetricDefinition &definition() const { return definition_; }

private:
    const backend::MetricDefinition &definition_;
};

/// A metric group of one device. It lives as long as the process, and any thread may use it.
class Group : public Object<Group, zet_metric_group_handle_t> {
public:
    static constexpr const char *noun = "a metric group";

    /// What gives one set of the data.
    struct Part {
        Source *source;
        backend::MetricGroup *group;
    };

    /// There is a part for each sub-device, or one for a device without any.
    Group(DeviceMetrics &owner, uint32_t domain, std::vector<Part> parts)
        : owner_(owner), domain_(domain), parts_(std::move(parts)), decoders_(parts_.size()) {}

    DeviceMetrics &owner() const { return owner_; }
    uint32_t domain() const { return domain_; }
    const std::vector<Part> &parts() const { return parts_; }
    /// Those of the other parts differ only in their constants.
    const backend::GroupDefinition &definition() const { return parts_.front().group->definition(); }

    const std::vector<std::unique_ptr<Metric>> &metrics();
    const Decoder &decoder(size_t part, zet_metric_group_calculation_type_t type);

    /// Throws unless it is sampled that way.
    void requireSampling(zet_metric_group_sampling_type_flag_t sampling) const;

private:
    DeviceMetrics &owner_;
    const uint32_t domain_;
    const std::vector<Part> parts_;
    Lazy<std::vector<std::unique_ptr<Metric>>> metrics_;
    /// By part, then by type.
    std::vector<std::array<Lazy<Decoder>, 2>> decoders_;
};

} // namespace nadir::metrics
