#include "profiler/stream.h"

#include "base/error.h"

namespace nadir::profiler {
namespace {

void require(const Place &place, ze_result_t result) {
    if (result == ZE_RESULT_SUCCESS)
        return;
    const char *sentence = nullptr;
    if (const auto describe = ze().Driver.pfnGetLastErrorDescription)
        describe(place.driver, &sentence);
    throw Error(result, sentence != nullptr && *sentence != '\0'
                            ? sentence
                            : text("the driver answers {:#x}; it may need ZET_ENABLE_METRICS=1",
                                   static_cast<uint32_t>(result)));
}

} // namespace

std::vector<MetricGroup> MetricGroup::of(const Place &place) {
    if (zet().MetricGroup.pfnGet == nullptr ||
        zet().MetricGroupExp.pfnCalculateMultipleMetricValuesExp == nullptr)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the driver has no metrics");
    // Not through ZET_ENABLE_METRICS: some drivers then fail to start where they cannot measure.
    if (const auto enable = zet().DeviceExp.pfnEnableMetricsExp)
        enable(place.root);
    uint32_t count = 0;
    require(place, zet().MetricGroup.pfnGet(place.root, &count, nullptr));
    std::vector<MetricGroup> groups;
    for (auto *handle : listOf(zet().MetricGroup.pfnGet, place.root)) {
        zet_metric_group_properties_t properties{.stype = ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES};
        require(place, zet().MetricGroup.pfnGetProperties(handle, &properties));
        if ((properties.samplingType & ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED) == 0 ||
            properties.metricCount == 0)
            continue;
        MetricGroup &group = groups.emplace_back(MetricGroup{handle, properties.name});
        for (auto *metric : listOf(zet().Metric.pfnGet, handle)) {
            group.metrics.push_back({.stype = ZET_STRUCTURE_TYPE_METRIC_PROPERTIES});
            require(place, zet().Metric.pfnGetProperties(metric, &group.metrics.back()));
        }
    }
    return groups;
}

size_t MetricGroup::addressColumn() const {
    return std::ranges::find(metrics, ZET_METRIC_TYPE_IP, &zet_metric_properties_t::metricType) -
           metrics.begin();
}

Stream::Stream(const Place &place, ze_context_handle_t context, std::vector<zet_metric_group_handle_t> active,
               MetricGroup group, std::chrono::nanoseconds period)
    : group_(std::move(group)) {
    active.push_back(group_.handle);
    require(place, zet().Context.pfnActivateMetricGroups(
                       context, place.root, static_cast<uint32_t>(active.size()), active.data()));
    zet_metric_streamer_desc_t desc{.stype = ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC,
                                    .notifyEveryNReports = 32768,
                                    .samplingPeriod = static_cast<uint32_t>(period.count())};
    require(place,
            zet().MetricStreamer.pfnOpen(context, place.root, group_.handle, &desc, nullptr, &streamer_));
}

Stream::~Stream() {
    zet().MetricStreamer.pfnClose(streamer_);
}

std::vector<std::span<const zet_typed_value_t>> Stream::read() {
    size_t bytes = 0;
    if (zet().MetricStreamer.pfnReadData(streamer_, UINT32_MAX, &bytes, nullptr) != ZE_RESULT_SUCCESS ||
        bytes == 0)
        return {};
    raw_.resize(std::max(raw_.size(), bytes));
    const ze_result_t result = zet().MetricStreamer.pfnReadData(streamer_, UINT32_MAX, &bytes, raw_.data());
    lost_ = lost_ || result != ZE_RESULT_SUCCESS;
    if ((result != ZE_RESULT_SUCCESS && result != ZE_RESULT_WARNING_DROPPED_DATA) || bytes == 0)
        return {};

    uint32_t sets = 0;
    uint32_t total = 0;
    const auto calculate = [&](uint32_t *counts, zet_typed_value_t *values) {
        const ze_result_t outcome = zet().MetricGroupExp.pfnCalculateMultipleMetricValuesExp(
            group_.handle, ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES, bytes, raw_.data(), &sets, &total,
            counts, values);
        lost_ = lost_ || outcome != ZE_RESULT_SUCCESS;
        return outcome == ZE_RESULT_SUCCESS || outcome == ZE_RESULT_WARNING_DROPPED_DATA;
    };
    if (!calculate(nullptr, nullptr) || total == 0)
        return {};
    std::vector<uint32_t> counts(sets);
    values_.resize(total);
    if (!calculate(counts.data(), values_.data()))
        return {};
    std::vector<std::span<const zet_typed_value_t>> rows;
    std::span<const zet_typed_value_t> rest = values_;
    for (const uint32_t count : counts) {
        rows.push_back(rest.first(count - count % group_.metrics.size()));
        rest = rest.subspan(count);
    }
    return rows;
}

double numberOf(const zet_typed_value_t &value) {
    const zet_value_t &as = value.value;
    return value.type == ZET_VALUE_TYPE_UINT32    ? as.ui32
           : value.type == ZET_VALUE_TYPE_UINT64  ? static_cast<double>(as.ui64)
           : value.type == ZET_VALUE_TYPE_FLOAT32 ? as.fp32
           : value.type == ZET_VALUE_TYPE_FLOAT64 ? as.fp64
                                                  : as.b8;
}

} // namespace nadir::profiler
