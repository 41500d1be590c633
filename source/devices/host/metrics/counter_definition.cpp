#include "base/text.h"
#include "devices/host/metrics/counters.h"

namespace nadir::host {
namespace {

static_assert(sizeof(CounterReport) == 80, "Stored reports must keep their meaning.");

/// The bank COUNT numbers the words of os::ThreadCounts.
std::string countAt(size_t offset) {
    return text("COUNT {} READ", offset / sizeof(uint64_t));
}

std::vector<backend::ReportField> counterFields() {
    using Use = backend::ReportField::Use;
    std::vector<backend::ReportField> fields{
        {"START", 0, 8 * offsetof(CounterReport, nanoseconds), 64, Use::Start},
        {"TIME", 0, 8 * offsetof(CounterReport, nanoseconds)},
        {"MARKER", 0, 8 * offsetof(CounterReport, marker), 32, Use::End}};
    constexpr uint32_t first = 8 * offsetof(CounterReport, counts);
    for (uint32_t word = 0; word < sizeof(os::ThreadCounts) / sizeof(uint64_t); ++word)
        fields.push_back({"COUNT", word, first + 64 * word});
    return fields;
}

void addHardwareMetrics(std::span<const os::HardwareEvent> events,
                        std::vector<backend::MetricDefinition> &metrics) {
    struct Words {
        const char *name;
        const char *description;
        const char *units;
    };
    constexpr std::array<Words, os::hardwareEventKinds> words{{
        {"Cycles", "Processor cycles in user code", "cycles"},
        {"Instructions", "Instructions that user code completed", "events"},
        {"CacheMisses", "Accesses of user code that missed the last-level cache", "events"},
        {"BranchMisses", "Branches of user code that were mispredicted", "events"},
    }};
    for (const os::HardwareEvent event : events) {
        const auto kind = static_cast<size_t>(event);
        metrics.push_back(
            {.name = words[kind].name,
             .description = words[kind].description,
             .units = words[kind].units,
             .equation = countAt(offsetof(os::ThreadCounts, hardware) + kind * sizeof(uint64_t))});
    }
    if (!events.empty())
        metrics.push_back({.name = "HardwareCoverage",
                           .description = "The share of CpuTime in which the processor's events were counted",
                           .units = "percent",
                           .type = ZET_METRIC_TYPE_RATIO,
                           .resultType = ZET_VALUE_TYPE_FLOAT32,
                           .equation = countAt(offsetof(os::ThreadCounts, hardwareNanoseconds)) +
                                       " 100 FMUL $CpuTime FDIV 100 FMIN",
                           .maxEquation = "100"});
}

} // namespace

backend::GroupDefinition defineCounters(zet_metric_group_sampling_type_flag_t sampling,
                                        std::span<const os::HardwareEvent> events) {
    // Profilers know QueryBeginTime and StreamMarker by these names from Intel's GPUs.
    std::vector<backend::MetricDefinition> metrics{
        {.name = "QueryBeginTime",
         .description = "When the interval began",
         .units = "ns",
         .type = ZET_METRIC_TYPE_TIMESTAMP,
         .equation = "START 0 READ"},
        {.name = "Duration",
         .description = "How long the interval was",
         .units = "ns",
         .type = ZET_METRIC_TYPE_DURATION,
         .equation = "TIME 0 READ"},
        {.name = "CpuTime",
         .description = "How long the device's threads ran, in all",
         .units = "ns",
         .type = ZET_METRIC_TYPE_DURATION,
         .equation = countAt(offsetof(os::ThreadCounts, cpuNanoseconds))},
        {.name = "BusyCpus",
         .description = "How many of the device's threads ran at a time, on average",
         .units = "number",
         .type = ZET_METRIC_TYPE_RATIO,
         .resultType = ZET_VALUE_TYPE_FLOAT32,
         .equation = "$CpuTime $Duration FDIV"},
        {.name = "PageFaults",
         .description = "Page faults of user code",
         .units = "events",
         .equation = countAt(offsetof(os::ThreadCounts, pageFaults))},
        {.name = "ContextSwitches",
         .description = "How often one of the device's threads slept or was preempted",
         .units = "events",
         .equation = countAt(offsetof(os::ThreadCounts, contextSwitches))},
    };
    addHardwareMetrics(events, metrics);
    if (sampling == ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED)
        metrics.push_back({.name = "StreamMarker",
                           .description = "The marker that ended the interval, or 0",
                           .units = "number",
                           .type = ZET_METRIC_TYPE_RAW,
                           .resultType = ZET_VALUE_TYPE_UINT32,
                           .equation = "MARKER 0 READ"});
    for (backend::MetricDefinition &metric : metrics)
        metric.component = "CPU";
    return {.name = "HostCounters",
            .description = "What the operating system and the processor count of the device's threads",
            .identity = "host counters 1",
            .sampling = sampling,
            .reportBytes = sizeof(CounterReport),
            .ticksPerSecond = std::nano::den,
            .fields = counterFields(),
            .metrics = std::move(metrics)};
}

} // namespace nadir::host
