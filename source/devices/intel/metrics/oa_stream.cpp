#include "base/error.h"
#include "common/metrics/field_reader.h"
#include "devices/intel/metrics/oa_unit.h"
#include "devices/intel/queue/channel.h"
#include "devices/intel/queue/probe.h"

#include <deque>

namespace nadir::intel {
namespace {

/// Both kernel drivers' buffers, unless asked otherwise.
constexpr size_t oaBufferBytes = size_t{16} << 20;

void overwrite(std::span<std::byte> report, const backend::ReportField &field, uint32_t value) {
    std::byte *place = &report[field.offset / 32 * sizeof value];
    const uint32_t mask = UINT32_MAX >> (32 - field.width) << field.offset % 32;
    uint32_t word = 0;
    std::memcpy(&word, place, sizeof word);
    word = (word & ~mask) | value << field.offset % 32;
    std::memcpy(place, &word, sizeof word);
}

/// Where a batch cannot trigger a report, the next periodic one is made to look like that.
class LateMarkers final : public backend::ReportSink {
public:
    explicit LateMarkers(const OaUnit &unit) : unit_(unit), time_(unit.layout.counters.front(), bytes_) {}

    void note(uint32_t value) noexcept {
        const std::lock_guard lock(mutex_);
        try {
            if (waiting_.size() < mostWaiting) {
                waiting_.push_back({unit_.readClocks().metricTicks, value});
                return;
            }
        } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): it is reported as a loss.
        }
        lost_ = true;
    }

    void pass(ReportFile &file, backend::ReportSink &sink) {
        const std::lock_guard lock(mutex_);
        sink_ = &sink;
        file.read(*this);
        if (std::exchange(lost_, false))
            sink.noteLoss();
    }

private:
    struct Marker {
        uint64_t ticks;
        uint32_t value;
    };
    static constexpr size_t mostWaiting = 1 << 16;

    void add(std::span<const std::byte> reports) override {
        for (; !reports.empty() && !waiting_.empty(); reports = reports.subspan(bytes_)) {
            const auto isDue = [&] {
                return !waiting_.empty() &&
                       !OaUnit::isBefore(time_.in(reports.data()), waiting_.front().ticks);
            };
            // One that only opens an interval could not show its marker.
            if (!isDue() || !opened_)
                sink_->add(reports.first(bytes_));
            opened_ = true;
            for (std::vector copy(reports.data(), reports.data() + bytes_); isDue(); waiting_.pop_front()) {
                overwrite(copy, unit_.layout.reason, 0);
                overwrite(copy, unit_.layout.context, waiting_.front().value);
                sink_->add(copy);
            }
        }
        opened_ = opened_ || !reports.empty();
        sink_->add(reports);
    }

    void noteLoss() override {
        opened_ = false;
        sink_->noteLoss();
    }

    const OaUnit &unit_;
    const uint32_t bytes_ = unit_.layout.reportBytes;
    const backend::FieldReader time_;
    std::mutex mutex_;
    std::deque<Marker> waiting_;
    bool lost_ = false;
    bool opened_ = false;
    backend::ReportSink *sink_ = nullptr;
};

class OaStream final : public backend::MetricStream {
public:
    OaStream(const OaUnit &unit, const OaRegisters &registers, uint32_t exponent)
        : unit_(unit), period_(unit.periodOf(exponent)), file_(unit.open(registers, exponent)) {}

    std::chrono::nanoseconds period() const override { return period_; }
    std::chrono::nanoseconds patience() const override {
        // Half of the buffer is left to markers, and to the reports of context switches.
        return period_ * static_cast<int64_t>(oaBufferBytes / unit_.layout.reportBytes / 2);
    }
    void collect(backend::ReportSink &sink) override { markers_->pass(*file_, sink); }

    backend::Operation marker(uint32_t value) override {
        if (unit_.facts.takesTriggers)
            return Probe::onEngine(
                [value](Channel &channel) { channel.writeRegister(oaTriggerRegister, value); });
        return Probe::onHost([value, markers = std::weak_ptr(markers_)] {
            if (const auto open = markers.lock())
                open->note(value);
        });
    }

private:
    const OaUnit &unit_;
    const std::chrono::nanoseconds period_;
    const std::unique_ptr<ReportFile> file_;
    const std::shared_ptr<LateMarkers> markers_ = std::make_shared<LateMarkers>(unit_);
};

} // namespace

backend::GroupDefinition defineOaStream(backend::GroupDefinition set, const OaUnit &unit) {
    set.fields.insert(set.fields.end(), {unit.layout.reason, unit.layout.context});
    set.metrics.push_back(
        {.name = "ReportReason",
         .description = "What ended the interval: 0 a marker, 1 the timer, 8 a context switch",
         .component = "Report",
         .units = "number",
         .type = ZET_METRIC_TYPE_RAW,
         .resultType = ZET_VALUE_TYPE_UINT32,
         .equation = "REASON 0 READ"});
    if (unit.subject.hardware.product.computes())
        set.metrics.push_back({.name = "StreamMarker",
                               .description = "The marker that ended the interval, or 0",
                               .component = "Report",
                               .units = "number",
                               .type = ZET_METRIC_TYPE_RAW,
                               .resultType = ZET_VALUE_TYPE_UINT32,
                               .equation = "REASON 0 READ 1 ULT CONTEXT 0 READ UMUL"});
    return set;
}

std::unique_ptr<backend::MetricStream> openOaStream(const OaUnit &unit, const OaRegisters &registers,
                                                    std::chrono::nanoseconds period) {
    return std::make_unique<OaStream>(unit, registers, unit.exponentFor(period));
}

} // namespace nadir::intel
