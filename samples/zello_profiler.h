// What a profiler does with the metrics API: find a group, collect raw data, and calculate values.
#pragma once

#include "zello_common.h"

#include <level_zero/zet_api.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>

namespace zello {

using RawData = std::vector<uint8_t>;
/// The values of one interval or one address, by their metrics' names. Any 64-bit integer fits.
using Row = std::map<std::string, long double>;
using Rows = std::vector<Row>;

inline constexpr auto timeBased = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
inline constexpr auto eventBased = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED;

inline long double numberOf(const zet_typed_value_t &value) {
    switch (value.type) {
    case ZET_VALUE_TYPE_UINT32:
        return value.value.ui32;
    case ZET_VALUE_TYPE_UINT64:
        return value.value.ui64;
    case ZET_VALUE_TYPE_FLOAT32:
        return value.value.fp32;
    case ZET_VALUE_TYPE_FLOAT64:
        return value.value.fp64;
    default:
        return value.value.b8;
    }
}

inline long double sumOf(const Rows &rows, const std::string &metric) {
    long double sum = 0;
    for (const Row &row : rows)
        sum += row.at(metric);
    return sum;
}

struct MetricGroup {
    explicit MetricGroup(zet_metric_group_handle_t handle) : handle(handle) {
        CHECK(zetMetricGroupGetProperties(handle, &properties));
        for (auto *metric : enumerate(zetMetricGet, handle)) {
            metrics.push_back({.stype = ZET_STRUCTURE_TYPE_METRIC_PROPERTIES});
            CHECK(zetMetricGetProperties(metric, &metrics.back()));
        }
    }

    bool samplesAddresses() const {
        return std::ranges::count(metrics, ZET_METRIC_TYPE_IP, &zet_metric_properties_t::metricType) != 0;
    }

    /// Of the group that findCounters() gives, the metric that grows only while the device works.
    std::string busyMetric() const {
        for (const zet_metric_properties_t &metric : metrics)
            if (const std::string name = metric.name;
                name == "CpuTime" || name == "GpuBusy" || name == "GPU_BUSY")
                return name;
        throw std::runtime_error("the group does not tell how busy the device is");
    }

    /// `calculation(&setCount, &valueCount, valueCounts, values)` is called for the counts, then to fill.
    template <class Calculation>
    std::vector<Rows> tabulate(Calculation calculation) const {
        uint32_t setCount = 0;
        uint32_t valueCount = 0;
        CHECK(calculation(&setCount, &valueCount, nullptr, nullptr));
        std::vector<uint32_t> valueCounts(setCount);
        std::vector<zet_typed_value_t> values(valueCount);
        CHECK(calculation(&setCount, &valueCount, valueCounts.data(), values.data()));
        std::vector<Rows> sets;
        auto value = values.begin();
        for (const uint32_t count : valueCounts)
            for (Row &row : sets.emplace_back(count / metrics.size()))
                for (const zet_metric_properties_t &metric : metrics)
                    row[metric.name] = numberOf(*value++);
        return sets;
    }

    /// A set for each sub-device, or one for a device without any. None if nothing was read.
    std::vector<Rows> calculate(
        const RawData &raw,
        zet_metric_group_calculation_type_t type = ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES) const {
        if (raw.empty())
            return {};
        return tabulate([&](auto... results) {
            return zetMetricGroupCalculateMultipleMetricValuesExp(handle, type, raw.size(), raw.data(),
                                                                  results...);
        });
    }

    zet_metric_group_handle_t handle;
    zet_metric_group_properties_t properties{.stype = ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES};
    std::vector<zet_metric_properties_t> metrics;
};

template <class Predicate>
std::optional<MetricGroup> findGroup(ze_device_handle_t device, Predicate wanted) {
    for (auto *handle : enumerate(zetMetricGroupGet, device))
        if (MetricGroup group(handle); wanted(group))
            return group;
    return std::nullopt;
}

/// ComputeBasic on an Intel GPU, GpuCounters on an NVIDIA one, and HostCounters on the host.
inline std::optional<MetricGroup> findCounters(ze_device_handle_t device,
                                               zet_metric_group_sampling_type_flag_t sampling) {
    return findGroup(device, [&](const MetricGroup &group) {
        const std::string_view name = group.properties.name;
        return (name == "ComputeBasic" || name == "GpuCounters" || name == "HostCounters") &&
               (group.properties.samplingType & sampling) != 0;
    });
}

/// While it lives, the group is the session's device's one active group.
class Activation {
public:
    Activation(const Session &session, const MetricGroup &group)
        : context_(session.context), device_(session.device) {
        zet_metric_group_handle_t handle = group.handle;
        CHECK(zetContextActivateMetricGroups(context_, device_, 1, &handle));
    }
    Activation(const Activation &) = delete;
    Activation &operator=(const Activation &) = delete;
    ~Activation() { zetContextActivateMetricGroups(context_, device_, 0, nullptr); }

private:
    ze_context_handle_t context_;
    ze_device_handle_t device_;
};

/// It samples from its creation to its destruction.
struct Streamer {
    Streamer(const Session &session, const MetricGroup &group, std::chrono::nanoseconds period,
             uint32_t notifyEvery = 1024, ze_event_handle_t event = nullptr)
        : activation(session, group),
          desc{.stype = ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC,
               .notifyEveryNReports = notifyEvery,
               .samplingPeriod = static_cast<uint32_t>(period.count())} {
        CHECK(zetMetricStreamerOpen(session.context, session.device, group.handle, &desc, event,
                                    handle.address()));
    }

    /// What has been sampled since the last read. The results of several reads may be joined.
    RawData read(uint32_t reports = UINT32_MAX) {
        size_t size = 0;
        CHECK(zetMetricStreamerReadData(handle, reports, &size, nullptr));
        buffer.resize(size);
        const ze_result_t result = zetMetricStreamerReadData(handle, reports, &size, buffer.data());
        if (result == ZE_RESULT_WARNING_DROPPED_DATA)
            dropped = true;
        else
            check(result, "zetMetricStreamerReadData");
        return {buffer.data(), buffer.data() + size};
    }

    Activation activation;
    /// What the driver has made of it.
    zet_metric_streamer_desc_t desc;
    Owned<zet_metric_streamer_handle_t> handle{zetMetricStreamerClose};
    RawData buffer;
    bool dropped = false;
};

struct Query {
    Query(const Session &session, const MetricGroup &group) {
        const zet_metric_query_pool_desc_t desc{.stype = ZET_STRUCTURE_TYPE_METRIC_QUERY_POOL_DESC,
                                                .type = ZET_METRIC_QUERY_POOL_TYPE_PERFORMANCE,
                                                .count = 1};
        CHECK(zetMetricQueryPoolCreate(session.context, session.device, group.handle, &desc, pool.address()));
        CHECK(zetMetricQueryCreate(pool, 0, handle.address()));
    }

    /// Once its end has run.
    RawData read() const {
        size_t size = 0;
        CHECK(zetMetricQueryGetData(handle, &size, nullptr));
        RawData raw(size);
        CHECK(zetMetricQueryGetData(handle, &size, raw.data()));
        return raw;
    }

    Owned<zet_metric_query_pool_handle_t> pool{zetMetricQueryPoolDestroy};
    Owned<zet_metric_query_handle_t> handle{zetMetricQueryDestroy};
};

} // namespace zello
