// The group GpuCounters. NVML's GPU Performance Monitoring gives the average rates between two samples, and
// the reports hold their integrals. Its window is not quite ours, so only rates are given, and no totals.

#include "common/metrics/polled/group.h"
#include "devices/nvidia/metrics/sources.h"
#include "devices/nvidia/sysman/card.h"

#include <cmath>

namespace nadir::nvidia {
namespace {

/// NVML's documents ask for more than 100 ms between samples, as it renews its counters no oftener.
constexpr std::chrono::milliseconds refreshPeriod{105};

struct Rate {
    /// NVML's.
    unsigned id;
    const char *name;
    const char *description;
    /// Otherwise it is a share.
    bool isTraffic = false;
};

/// Stored reports have them in this order.
constexpr auto rates = std::to_array<Rate>({
    {1, "GpuBusy", "The share of the time in which the GPU had work"},
    {2, "SmActive", "The share of the multiprocessors that had a warp"},
    {3, "SmOccupancy", "The warps on the multiprocessors, as a share of the most that fit"},
    {4, "IntegerActive", "The share of the time in which the integer units worked"},
    {5, "TensorActive", "The share of the time in which the tensor cores worked"},
    {11, "Fp64Active", "The share of the time in which the units for doubles worked"},
    {12, "Fp32Active", "The share of the time in which the units for floats worked"},
    {13, "Fp16Active", "The share of the time in which the units for halves worked"},
    {10, "MemoryBandwidthUsed", "The traffic of the GPU's memory, as a share of its peak"},
    {20, "PciSendRate", "How fast the GPU sent over its PCI link", true},
    {21, "PciReceiveRate", "How fast the GPU received over its PCI link", true},
});

/// Users keep these in files.
struct GpmReport {
    uint64_t nanoseconds = 0;
    uint64_t marker = 0;
    /// Of a share, the nanoseconds that it comes to. Of traffic, the bytes.
    std::array<uint64_t, rates.size()> totals{};
};
static_assert(sizeof(GpmReport) == 104);

backend::GroupDefinition defineGpm(zet_metric_group_sampling_type_flag_t sampling) {
    using Use = backend::ReportField::Use;
    backend::GroupDefinition group{
        .name = "GpuCounters",
        .description = "How busy the whole GPU and its units are, with the work of every process",
        .identity = "nvidia gpm 1",
        .sampling = sampling,
        .reportBytes = sizeof(GpmReport),
        .ticksPerSecond = std::nano::den,
        .fields = {{"START", 0, 0, 64, Use::Start},
                   {"TIME"},
                   {"MARKER", 0, 8 * offsetof(GpmReport, marker), 32, Use::End}},
        .metrics = {{.name = "QueryBeginTime",
                     .description = "When the interval began",
                     .units = "ns",
                     .type = ZET_METRIC_TYPE_TIMESTAMP,
                     .equation = "START 0 READ"},
                    {.name = "GpuTime",
                     .description = "How long the interval was",
                     .units = "ns",
                     .type = ZET_METRIC_TYPE_DURATION,
                     .equation = "TIME 0 READ"}}};
    for (uint32_t i = 0; i < rates.size(); ++i) {
        const auto &[id, name, description, isTraffic] = rates[i];
        group.fields.push_back({"TOTAL", i, static_cast<uint32_t>(8 * offsetof(GpmReport, totals)) + 64 * i});
        group.metrics.push_back(
            {.name = name,
             .description = description,
             .units = isTraffic ? "MB/s" : "percent",
             .type = isTraffic ? ZET_METRIC_TYPE_THROUGHPUT : ZET_METRIC_TYPE_RATIO,
             .resultType = ZET_VALUE_TYPE_FLOAT32,
             .equation = text("TOTAL {} READ {} FMUL $GpuTime FDIV", i, isTraffic ? 1000 : 100),
             .maxEquation = isTraffic ? "" : "100"});
    }
    if (sampling == ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED)
        group.metrics.push_back({.name = "StreamMarker",
                                 .description = "The marker that ended the interval, or 0",
                                 .units = "number",
                                 .type = ZET_METRIC_TYPE_RAW,
                                 .resultType = ZET_VALUE_TYPE_UINT32,
                                 .equation = "MARKER 0 READ"});
    for (backend::MetricDefinition &metric : group.metrics)
        metric.component = "GPU";
    return group;
}

class GpmTally final : public backend::Tally {
public:
    explicit GpmTally(Card card) : card_(card) {
        Nvml::GpmSupport support;
        if (nvml().gpmSupport.attempt(card_.handle, &support) != 0 || support.isSupported == 0)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "the device has no GPM counters: NVML has them from Hopper on");
    }

    void read(std::vector<std::byte> &reports, uint32_t marker, bool forCommand) override {
        const std::lock_guard lock(mutex_);
        std::this_thread::sleep_until(forCommand ? os::Clock::now() + refreshPeriod : nextSample_);
        Nvml::Sample made = nullptr;
        nvml().createSample(&made);
        OwnedSample sample(made, [](Nvml::Sample gone) { nvml().destroySample.attempt(gone); });
        nvml().takeSample(card_.handle, made);
        const auto now = static_cast<uint64_t>(os::rawMonotonicTime().count());
        nextSample_ = os::Clock::now() + std::chrono::milliseconds(101);
        if (last_)
            integrate(made, static_cast<double>(now - report_.nanoseconds));
        last_ = std::move(sample);
        report_.nanoseconds = now;
        report_.marker = marker;
        append(reports, report_);
    }

private:
    using OwnedSample = std::shared_ptr<std::remove_pointer_t<Nvml::Sample>>;

    void integrate(Nvml::Sample later, double nanoseconds) {
        const auto request = std::make_unique<Nvml::GpmMetrics>(
            Nvml::GpmMetrics{.count = rates.size(), .earlier = last_.get(), .later = later});
        for (size_t i = 0; i < rates.size(); ++i)
            request->metrics[i].id = rates[i].id;
        nvml().compareSamples(request.get());
        for (size_t i = 0; i < rates.size(); ++i) {
            const auto &metric = request->metrics[i];
            nvml().compareSamples.check(metric.result);
            // Traffic is in MiB a second, and a share in percent.
            const double amount = metric.value * nanoseconds * (rates[i].isTraffic ? 0x1p20 / 1e9 : 0.01);
            report_.totals[i] += amount > 0 && std::isfinite(amount) ? std::llround(amount) : 0;
        }
    }

    const Card card_;
    std::mutex mutex_;
    os::Deadline nextSample_;
    OwnedSample last_;
    GpmReport report_;
};

class GpmSource final : public GpuMetricSource {
public:
    GpmSource(OpenGpu open, const ze_device_uuid_t &uuid)
        : GpuMetricSource(std::move(open)),
          timed_(groupFor(ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED, uuid)),
          queried_(groupFor(ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED, uuid)) {}

    void enable() override {}
    std::vector<backend::MetricGroup *> groups() override { return {&timed_, &queried_}; }

private:
    static backend::PolledGroup groupFor(zet_metric_group_sampling_type_flag_t sampling,
                                         const ze_device_uuid_t &uuid) {
        return {defineGpm(sampling), refreshPeriod,
                [uuid] { return std::make_shared<GpmTally>(Card(uuid)); }};
    }

    backend::PolledGroup timed_;
    backend::PolledGroup queried_;
};

} // namespace

std::unique_ptr<backend::MetricSource> makeGpmSource(OpenGpu open, const ze_device_uuid_t &uuid) {
    return std::make_unique<GpmSource>(std::move(open), uuid);
}

} // namespace nadir::nvidia
