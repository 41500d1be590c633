#include "base/error.h"
#include "devices/host/metrics/meters.h"
#include "devices/host/metrics/sources.h"
#include "os_interface/thread_meters.h"

namespace nadir::host {
namespace {

struct SampleReport {
    uint64_t address;
    uint64_t samples = 1;
};

backend::GroupDefinition defineIpSampling() {
    using Use = backend::ReportField::Use;
    return {
        .name = "IpSampling",
        .description = "Where running kernels spend their CPU time",
        .identity = "host samples 1",
        .rows = backend::GroupDefinition::Rows::Sums,
        .reportBytes = sizeof(SampleReport),
        .ticksPerSecond = std::nano::den,
        .fields = {{"ADDRESS", 0, 8 * offsetof(SampleReport, address), 64, Use::Key},
                   {"SAMPLES", 0, 8 * offsetof(SampleReport, samples)}},
        .metrics = {{.name = "IP",
                     .description = "The address of an instruction",
                     .component = "CPU",
                     .units = "Address",
                     .type = ZET_METRIC_TYPE_IP,
                     .equation = "ADDRESS 0 READ"},
                    {.name = "Active",
                     .description = "How often a thread was found there",
                     .component = "CPU",
                     .units = "Events",
                     .equation = "SAMPLES 0 READ"}},
    };
}

/// The threads are sampled whatever they do, and what lies outside kernels is dropped afterwards.
class SampleStream final : public backend::MetricStream {
public:
    SampleStream(const Rosters &rosters, CodeMap &code, std::chrono::nanoseconds period)
        : period_(std::max(period, os::ThreadSampler::shortestPeriod())),
          code_(code),
          samplers_(
              rosters,
              [this](os::ThreadId thread) { return std::make_unique<os::ThreadSampler>(thread, period_); },
              [this](os::ThreadSampler &sampler) { take(sampler); }),
          // A module's samples count even if it is destroyed before they are collected.
          codeWatch_(code.watch([this] { samplers_.drainAll(); })) {}

    std::chrono::nanoseconds period() const override { return period_; }
    std::chrono::nanoseconds patience() const override { return os::ThreadSampler::capacity(period_); }

    void collect(backend::ReportSink &sink) override {
        const Batch batch = samplers_.read([&] { return std::exchange(batch_, {}); });
        if (!batch.reports.empty())
            sink.add(std::as_bytes(std::span(batch.reports)));
        if (!batch.complete)
            sink.noteLoss();
    }

    backend::Operation marker(uint32_t) override {
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "IpSampling sums its samples by address, so it has no place for a marker; HostCounters has");
    }

private:
    struct Batch {
        std::vector<SampleReport> reports;
        bool complete = true;
    };

    void take(os::ThreadSampler &sampler) {
        addresses_.clear();
        if (!sampler.drain(addresses_))
            batch_.complete = false;
        code_.keepCode(addresses_);
        for (const uint64_t address : addresses_)
            batch_.reports.push_back({address});
    }

    const std::chrono::nanoseconds period_;
    const CodeMap &code_;
    std::vector<uint64_t> addresses_;
    Batch batch_;
    Meters<os::ThreadSampler> samplers_;
    const std::shared_ptr<void> codeWatch_;
};

class IpSamplingSource final : public HostMetricSource, private backend::MetricGroup {
public:
    IpSamplingSource(Rosters rosters, CodeMap &code) : rosters_(std::move(rosters)), code_(code) {}

    void enable() override { definition_ = defineIpSampling(); }
    std::vector<MetricGroup *> groups() override { return {this}; }

private:
    const backend::GroupDefinition &definition() const override { return definition_; }

    std::shared_ptr<void> activate() override {
        os::requireThreadMeters();
        return {this, [](void *) {}}; // Only a stream has anything to set up.
    }

    std::unique_ptr<backend::MetricStream> openStream(std::chrono::nanoseconds period) override {
        return std::make_unique<SampleStream>(rosters_, code_, period);
    }

    std::unique_ptr<backend::MetricQuery> createQuery() override {
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "IpSampling is for streamers, not for queries");
    }

    const Rosters rosters_;
    CodeMap &code_;
    backend::GroupDefinition definition_;
};

} // namespace

std::unique_ptr<backend::MetricSource> makeIpSamplingSource(Rosters rosters, CodeMap &code) {
    return std::make_unique<IpSamplingSource>(std::move(rosters), code);
}

} // namespace nadir::host
