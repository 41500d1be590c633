// EU stall sampling: where threads are, and what they wait for.
#include "base/error.h"
#include "devices/intel/metrics/sources.h"

namespace nadir::intel {
namespace {

constexpr uint32_t stallRecordBytes = 64;

/// Profilers know these names from Intel's driver.
backend::GroupDefinition defineStalls(const Hardware &hardware) {
    constexpr uint32_t addressBits = 29;
    const bool xe2 = hardware.product.ipVersion >= ipVersion(20, 0);
    backend::GroupDefinition group{
        .name = "EuStallSampling",
        .description = "Where the threads of kernels are, and what they wait for",
        .identity = xe2 ? "eu stalls 1 xe2" : "eu stalls 1 xe-hpc",
        .rows = backend::GroupDefinition::Rows::Sums,
        .reportBytes = stallRecordBytes,
        .ticksPerSecond = hardware.timestampHz,
        .timestampBits = xe2 ? 64U : 36U,
        .fields = {{"ADDRESS", 0, 0, addressBits, backend::ReportField::Use::Key}},
        .metrics = {
            {.name = "IP",
             .description = "An instruction's distance from the instruction base, in units of 8 bytes",
             .component = "XVE",
             .units = "Address",
             .type = ZET_METRIC_TYPE_IP,
             .equation = "ADDRESS 0 READ"}}};
    // Counts of 8 bits follow the address.
    const auto add = [&](uint32_t position, const char *name, const char *state) {
        group.fields.push_back({"COUNT", position, addressBits + 8 * position, 8});
        group.metrics.push_back({.name = name,
                                 .description = text("How often a thread was found there {}", state),
                                 .component = "XVE",
                                 .units = "Events",
                                 .equation = text("COUNT {} READ", position)});
    };
    add(xe2 ? 9 : 0, "Active", "running");
    if (xe2)
        add(0, "PSDepStall", "waiting for an earlier pixel shader");
    add(2, "ControlStall", "waiting for a branch");
    add(3, "PipeStall", "waiting for an arithmetic pipe");
    add(4, "SendStall", "waiting to send a message");
    add(5, "DistStall", "waiting for an earlier instruction's result");
    add(6, "SbidStall", "waiting for a message's result");
    add(7, "SyncStall", "waiting at a barrier");
    add(8, "InstrFetchStall", "waiting for its instruction");
    add(1, "OtherStall", "waiting for something else");
    return group;
}

class StallStream final : public backend::MetricStream {
public:
    StallStream(std::unique_ptr<ReportFile> file, std::chrono::nanoseconds period, uint64_t recordsPerCore)
        : file_(std::move(file)), period_(period), recordsPerCore_(recordsPerCore) {}

    std::chrono::nanoseconds period() const override { return period_; }
    std::chrono::nanoseconds patience() const override {
        return period_ * static_cast<int64_t>(recordsPerCore_);
    }
    void collect(backend::ReportSink &sink) override { file_->read(sink); }

    backend::Operation marker(uint32_t) override {
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "EuStallSampling sums its samples by address, so it has no place for a marker");
    }

private:
    const std::unique_ptr<ReportFile> file_;
    const std::chrono::nanoseconds period_;
    const uint64_t recordsPerCore_;
};

class StallSource final : public backend::MetricSource, private backend::MetricGroup {
public:
    explicit StallSource(Subject subject) : subject_(std::move(subject)) {}

    void enable() override {
        // A GPU that Nadir does not know may have another record of the same size.
        if (const auto unit = subject_.observer->findStallUnit();
            unit && unit->recordBytes == stallRecordBytes &&
            subject_.hardware.product.generation != nullptr) {
            unit_ = *unit;
            definition_ = defineStalls(subject_.hardware);
        }
    }

    std::vector<MetricGroup *> groups() override {
        return unit_.cycles.empty() ? std::vector<MetricGroup *>{} : std::vector<MetricGroup *>{this};
    }

    Clocks readClocks() override {
        const auto [host, ticks] = subject_.observer->readClocks();
        return {host, ticks, ticks};
    }

private:
    const backend::GroupDefinition &definition() const override { return definition_; }
    std::shared_ptr<void> activate() override { return nullptr; }

    std::unique_ptr<backend::MetricStream> openStream(std::chrono::nanoseconds period) override {
        const auto periodOf = [&](uint64_t cycles) {
            const uint32_t megahertz = subject_.hardware.tiles[subject_.tile].maxClockMhz;
            return std::chrono::nanoseconds(cycles * 1000 / (megahertz != 0 ? megahertz : 1000));
        };
        const uint64_t cycles =
            std::ranges::min(unit_.cycles, {}, [&](uint64_t each) { return abs(periodOf(each) - period); });
        return std::make_unique<StallStream>(subject_.observer->openStalls(cycles), periodOf(cycles),
                                             unit_.bufferBytesPerCore / stallRecordBytes);
    }

    std::unique_ptr<backend::MetricQuery> createQuery() override {
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "EuStallSampling is for streamers, not for queries");
    }

    const Subject subject_;
    Observer::StallUnit unit_{};
    backend::GroupDefinition definition_;
};

} // namespace

std::unique_ptr<backend::MetricSource> makeStallSource(Subject subject) {
    return std::make_unique<StallSource>(std::move(subject));
}

} // namespace nadir::intel
