// A metric group as data: where a report's fields lie, and the equations that make values of them. So a
// source decodes nothing itself, and a machine without the device can (docs/metric-sources.md).
#pragma once

#include <level_zero/zet_api.h>

#include <map>
#include <string>
#include <vector>

namespace nadir::backend {

/// An unsigned, little-endian number in a report.
struct ReportField {
    enum class Use : uint8_t {
        /// A counter. Equations see its growth over an interval, which may wrap once, or its sum over
        /// samples.
        Count,
        /// Equations see what the report at the start of an interval holds.
        Start,
        /// The same for the report at its end.
        End,
        /// Samples that agree in it are summed.
        Key,
    };

    /// Equations read it as `BANK INDEX READ`.
    std::string bank;
    uint32_t index = 0;
    /// In bits.
    uint32_t offset = 0;
    uint32_t width = 64;
    Use use = Use::Count;
    /// The number's upper bits, where they lie apart from the others.
    uint32_t highOffset = 0;
    uint32_t highWidth = 0;
};

struct MetricDefinition {
    /// Other equations read its value as `$name`.
    std::string name;
    std::string description;
    std::string component;
    std::string units;
    uint32_t tier = 1;
    zet_metric_type_t type = ZET_METRIC_TYPE_EVENT;
    /// UINT32, UINT64, FLOAT32, FLOAT64 or BOOL8.
    zet_value_type_t resultType = ZET_VALUE_TYPE_UINT64;
    std::string equation;
    /// Empty where the maximum is the value itself.
    std::string maxEquation;
};

struct GroupDefinition {
    enum class Rows : uint8_t {
        /// One for each report and the report before it.
        Intervals,
        /// One for each value of the one Key field, in rising order.
        Sums,
    };

    std::string name;
    std::string description;
    /// Raw data carries its hash, and decodes with any group that has the same, in any release. So it must
    /// change when the meaning of a report's bytes does, and never otherwise.
    std::string identity;
    /// TIME_BASED for streams, or EVENT_BASED for queries. A source that has both lists two groups.
    zet_metric_group_sampling_type_flag_t sampling = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
    Rows rows = Rows::Intervals;
    uint32_t reportBytes = 0;
    /// The clock of its timestamps.
    uint64_t ticksPerSecond = 0;
    uint32_t timestampBits = 64;
    std::vector<ReportField> fields;
    /// Equations read them as `$name`.
    std::map<std::string, uint64_t, std::less<>> constants;
    std::vector<MetricDefinition> metrics;
    /// What equations may name, but applications do not see.
    std::vector<MetricDefinition> hiddenMetrics;
};

} // namespace nadir::backend
