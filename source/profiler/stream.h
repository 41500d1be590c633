#pragma once

#include "profiler/driver.h"

#include <chrono>
#include <span>

namespace nadir::profiler {

struct MetricGroup {
    /// The time-based groups of a device. Throws an Error if it has none.
    static std::vector<MetricGroup> of(const Place &place);

    /// The column of addresses; metrics.size() if it has none.
    size_t addressColumn() const;

    zet_metric_group_handle_t handle;
    std::string name;
    std::vector<zet_metric_properties_t> metrics;
};

/// An open streamer.
class Stream {
public:
    /// `active` are the groups of the device's other streams. Throws an Error with the driver's sentence.
    Stream(const Place &place, ze_context_handle_t context, std::vector<zet_metric_group_handle_t> active,
           MetricGroup group, std::chrono::nanoseconds period);
    Stream(const Stream &) = delete;
    Stream &operator=(const Stream &) = delete;
    ~Stream();

    const MetricGroup &group() const { return group_; }
    bool hasLostData() const { return lost_; }

    /// For each sub-device, the rows that have come since the last call, one after another.
    std::vector<std::span<const zet_typed_value_t>> read();

private:
    const MetricGroup group_;
    zet_metric_streamer_handle_t streamer_ = nullptr;
    std::vector<uint8_t> raw_;
    std::vector<zet_typed_value_t> values_;
    bool lost_ = false;
};

double numberOf(const zet_typed_value_t &value);

} // namespace nadir::profiler
