#include "profiler/meters.h"

#include "base/error.h"
#include "os_interface/process.h"

#include <fmt/format.h>

#include <thread>

namespace nadir::profiler {
namespace {

constexpr std::chrono::milliseconds countingPeriod{10};

const MetricGroup &findSamples(const std::vector<MetricGroup> &groups) {
    for (const MetricGroup &group : groups)
        if (group.addressColumn() < group.metrics.size())
            return group;
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "it samples no addresses");
}

const MetricGroup &findCounters(const std::vector<MetricGroup> &groups, const std::string &wanted) {
    std::vector<std::string_view> names;
    for (const MetricGroup &group : groups) {
        if (group.addressColumn() < group.metrics.size())
            continue;
        const bool isUsual =
            group.name == "ComputeBasic" || group.name == "GpuCounters" || group.name == "HostCounters";
        if (wanted == usualCounters ? isUsual : lowercase(group.name) == wanted)
            return group;
        names.push_back(group.name);
    }
    if (names.empty())
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "it has no group of them");
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "it has no group {}, but {}", quote(wanted),
         fmt::join(names, ", "));
}

bool isMeasure(const zet_metric_properties_t &metric) {
    const std::string_view name = metric.name;
    return metric.metricType != ZET_METRIC_TYPE_TIMESTAMP && metric.metricType != ZET_METRIC_TYPE_FLAG &&
           name != "StreamMarker" && name != "ReportReason";
}

bool addsUp(const zet_metric_properties_t &metric) {
    const std::string unit = lowercase(metric.resultUnits);
    return metric.metricType != ZET_METRIC_TYPE_RATIO && metric.metricType != ZET_METRIC_TYPE_RAW &&
           unit != "percent" && !unit.ends_with("hz") && !unit.ends_with("/s") && !unit.ends_with("bps");
}

} // namespace

void Meters::addDevice(ze_device_handle_t device) {
    const std::lock_guard lock(mutex_);
    if (!seen_.insert(device).second)
        return;
    if (const Place place = placeOf(device); place.root != nullptr && !meters_.contains(place.root))
        open(meters_[place.root], placeOf(place.root));
}

void Meters::open(Meter &meter, const Place &place) {
    const auto period = parseNumber<uint32_t>(os::environmentVariable(periodVariable));
    const std::string counters = os::environmentVariable(countersVariable);
    // The program's contexts come and go.
    const ze_context_desc_t desc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t context = nullptr;
    if ((!period && counters.empty()) ||
        ze().Context.pfnCreate(place.driver, &desc, &context) != ZE_RESULT_SUCCESS)
        return;
    meter.number = place.number;
    if (const auto find = ze().Driver.pfnGetExtensionFunctionAddress)
        find(place.driver, NADIR_MODULE_LOCATE_ADDRESS_NAME, reinterpret_cast<void **>(&meter.locate));

    const auto attempt = [&](const char *what, const auto &step) {
        try {
            step();
            return true;
        } catch (const Error &error) {
            journal_.note(text("Device {} gives no {}: {}", place.number, what, error.what()));
            return false;
        }
    };
    std::vector<MetricGroup> groups;
    std::vector<zet_metric_group_handle_t> active;
    if (!attempt("hot lines or counters", [&] { groups = MetricGroup::of(place); }))
        return;
    if (period)
        attempt("hot lines", [&] {
            meter.samples = std::make_unique<Stream>(place, context, active, findSamples(groups),
                                                     std::chrono::nanoseconds(*period));
            active.push_back(meter.samples->group().handle);
        });
    if (!counters.empty())
        attempt("counters", [&] {
            meter.counters = std::make_unique<Stream>(place, context, active, findCounters(groups, counters),
                                                      countingPeriod);
            meter.opened = os::rawMonotonicTime().count();
        });
}

void Meters::addModule(ze_module_handle_t module) {
    const std::lock_guard lock(mutex_);
    modules_.insert(module);
}

void Meters::dropModule(ze_module_handle_t module) {
    const std::lock_guard lock(mutex_);
    for (auto &[device, meter] : meters_)
        collectSamples(meter);
    modules_.erase(module);
}

void Meters::collectSamples(Meter &meter) {
    if (!meter.samples)
        return;
    const size_t columns = meter.samples->group().metrics.size();
    const size_t addresses = meter.samples->group().addressColumn();
    for (auto rows : meter.samples->read())
        for (; !rows.empty(); rows = rows.subspan(columns)) {
            const uint64_t address = rows[addresses].value.ui64;
            double samples = 0;
            for (size_t column = 0; column < columns; ++column)
                samples += column != addresses ? numberOf(rows[column]) : 0;
            nadir_code_location_t at{"", address, "", 0};
            // A GPU also samples the kernels of other programs.
            if (meter.locate == nullptr || std::ranges::any_of(modules_, [&](auto *module) {
                    return meter.locate(module, address, &at) == ZE_RESULT_SUCCESS;
                }))
                journal_.add(
                    {Record::Kind::Samples, at.line, 0, 0, static_cast<int64_t>(at.offset), 0, samples},
                    {at.function, at.file});
        }
}

void Meters::addCount(Meter &meter, size_t set, size_t column, std::span<const zet_typed_value_t> rows,
                      int64_t now) {
    const auto &metrics = meter.counters->group().metrics;
    const bool sums = addsUp(metrics[column]);
    const auto [id, isNew] = meter.metricIds.try_emplace({set, column}, metricCount_);
    if (isNew)
        journal_.add({sums ? Record::Kind::SummedMetric : Record::Kind::AveragedMetric, metricCount_++},
                     {metrics[column].name, metrics[column].resultUnits,
                      meter.countedUntil.size() > 1 ? text("{}.{}", meter.number, set) : meter.number});
    double sum = 0;
    double count = 0;
    for (size_t at = column; at < rows.size(); at += metrics.size(), ++count)
        sum += numberOf(rows[at]);
    const int64_t start = meter.countedUntil[set];
    journal_.add({Record::Kind::Count, id->second, 0, 0, start, now - start, sums ? sum : sum / count});
}

void Meters::collectCounts(Meter &meter) {
    if (!meter.counters)
        return;
    const auto sets = meter.counters->read();
    const auto &metrics = meter.counters->group().metrics;
    const int64_t now = os::rawMonotonicTime().count();
    meter.countedUntil.resize(std::max(meter.countedUntil.size(), sets.size()), meter.opened);
    for (size_t set = 0; set < sets.size(); ++set) {
        if (sets[set].empty())
            continue;
        for (size_t column = 0; column < metrics.size(); ++column)
            if (isMeasure(metrics[column]))
                addCount(meter, set, column, sets[set], now);
        meter.countedUntil[set] = now;
    }
}

void Meters::collect() {
    const std::lock_guard lock(mutex_);
    for (auto &[device, meter] : meters_) {
        collectSamples(meter);
        collectCounts(meter);
    }
}

void Meters::finish() {
    std::unique_lock lock(mutex_);
    // The interval that holds the last work has yet to end.
    if (std::ranges::any_of(meters_,
                            [](const auto &one) { return one.second.samples || one.second.counters; }))
        std::this_thread::sleep_for(countingPeriod * 5 / 4);
    lock.unlock();
    collect();
    lock.lock();
    for (auto &[device, meter] : meters_)
        for (auto *stream : {&meter.samples, &meter.counters})
            if (const auto closing = std::move(*stream); closing && closing->hasLostData())
                journal_.note(
                    text("Device {} has lost some data of {}", meter.number, closing->group().name));
}

} // namespace nadir::profiler
