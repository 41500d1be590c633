#include "tools/metrics/group.h"

#include "base/structures.h"
#include "entry_points.h"

namespace nadir::metrics {

const std::vector<std::unique_ptr<Metric>> &Group::metrics() {
    return metrics_.get([&] {
        auto list = std::make_unique<std::vector<std::unique_ptr<Metric>>>();
        for (const backend::MetricDefinition &metric : definition().metrics)
            list->push_back(std::make_unique<Metric>(metric));
        return list;
    });
}

const Decoder &Group::decoder(size_t part, zet_metric_group_calculation_type_t type) {
    return decoders_[part][type].get(
        [&] { return std::make_unique<Decoder>(parts_[part].group->definition(), type); });
}

void Group::requireSampling(zet_metric_group_sampling_type_flag_t sampling) const {
    if (definition().sampling != sampling)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "this metric group {} is {}; see its samplingType",
             quote(definition().name),
             sampling == ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED ? "for queries, not for streamers"
                                                                        : "for streamers, not for queries");
}

void zetMetricGroupGetProperties(Group &group, zet_metric_group_properties_t &properties) {
    const backend::GroupDefinition &definition = group.definition();
    fillOutput(properties, {.samplingType = definition.sampling,
                            .domain = group.domain(),
                            .metricCount = static_cast<uint32_t>(definition.metrics.size())});
    copyText(properties.name, definition.name);
    copyText(properties.description, definition.description);
    fillExtension<zet_metric_global_timestamps_resolution_exp_t>(
        properties.pNext, ZET_STRUCTURE_TYPE_METRIC_GLOBAL_TIMESTAMPS_RESOLUTION_EXP,
        {.timerResolution = definition.ticksPerSecond, .timestampValidBits = definition.timestampBits});
    fillExtension<zet_metric_source_id_exp_t>(properties.pNext, ZET_STRUCTURE_TYPE_METRIC_SOURCE_ID_EXP,
                                              {.sourceId = group.domain()});
    fillExtension<zet_metric_group_type_exp_t>(properties.pNext, ZET_STRUCTURE_TYPE_METRIC_GROUP_TYPE_EXP,
                                               {.type = ZET_METRIC_GROUP_TYPE_EXP_FLAG_OTHER});
}

void zetMetricGet(Group &group, uint32_t &count, zet_metric_handle_t *metrics) {
    enumerateHandles(count, metrics, group.metrics());
}

void zetMetricGetProperties(Metric &metric, zet_metric_properties_t &properties) {
    const backend::MetricDefinition &definition = metric.definition();
    fillOutput(
        properties,
        {.tierNumber = definition.tier, .metricType = definition.type, .resultType = definition.resultType});
    copyText(properties.name, definition.name);
    copyText(properties.description, definition.description);
    copyText(properties.component, definition.component);
    copyText(properties.resultUnits, definition.units);
}

void zetMetricGroupGetGlobalTimestampsExp(Group &group, ze_bool_t synchronizedWithHost, uint64_t &global,
                                          uint64_t &metric) {
    const auto clocks = group.parts().front().source->readClocks();
    global = synchronizedWithHost ? static_cast<uint64_t>(clocks.host.count()) : clocks.deviceTicks;
    metric = clocks.metricTicks;
}

} // namespace nadir::metrics
