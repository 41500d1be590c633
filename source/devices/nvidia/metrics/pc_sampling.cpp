// The group PcSampling: where warps are, and what they wait for.

#include "devices/nvidia/kernels/program.h"
#include "devices/nvidia/metrics/cupti.h"
#include "devices/nvidia/metrics/sources.h"

#include <bit>

namespace nadir::nvidia {
namespace {

struct WarpState {
    /// The end of CUPTI's name.
    std::string_view reason;
    const char *name;
    const char *description;
};

/// Stored reports have them in this order. The last stands for every other.
constexpr auto warpStates = std::to_array<WarpState>({
    {"selected", "Active", "The warp issued an instruction"},
    {"not_selected", "NotSelectedStall", "The warp was ready, and another was chosen"},
    {"wait", "LatencyStall", "It waited for an instruction of fixed latency"},
    {"long_scoreboard", "MemoryStall", "It waited for global or private memory"},
    {"short_scoreboard", "ShortStall", "It waited for local memory or a special function"},
    {"barrier", "BarrierStall", "It waited for the rest of its group"},
    {"membar", "FenceStall", "It waited for a memory fence"},
    {"branch_resolving", "BranchStall", "It waited for a branch's target"},
    {"no_instructions", "InstructionFetchStall", "It waited for its next instruction"},
    {"math_pipe_throttle", "MathThrottleStall", "Its arithmetic unit was busy"},
    {"lg_throttle", "MemoryThrottleStall", "The queue for global and private memory was full"},
    {"mio_throttle", "ShortThrottleStall", "The queue for local memory and special functions was full"},
    {"", "OtherStall", "It waited for something else"},
});

/// Users keep these in files.
struct PcReport {
    uint64_t address = 0;
    std::array<uint32_t, warpStates.size() + 1> samples{};
};
static_assert(sizeof(PcReport) == 64);

backend::GroupDefinition definePcSampling() {
    backend::GroupDefinition group{
        .name = "PcSampling",
        .description = "Where the warps of this process's kernels are, and what they wait for",
        .identity = "nvidia samples 1",
        .rows = backend::GroupDefinition::Rows::Sums,
        .reportBytes = sizeof(PcReport),
        .ticksPerSecond = std::nano::den,
        .fields = {{"ADDRESS", 0, 0, 64, backend::ReportField::Use::Key}},
        .metrics = {{.name = "IP",
                     .description = "The address of an instruction",
                     .component = "GPU",
                     .units = "Address",
                     .type = ZET_METRIC_TYPE_IP,
                     .equation = "ADDRESS 0 READ"}}};
    for (uint32_t i = 0; i < warpStates.size(); ++i) {
        group.fields.push_back(
            {"SAMPLES", i, static_cast<uint32_t>(8 * offsetof(PcReport, samples)) + 32 * i, 32});
        group.metrics.push_back({.name = warpStates[i].name,
                                 .description = warpStates[i].description,
                                 .component = "GPU",
                                 .units = "Events",
                                 .equation = text("SAMPLES {} READ", i)});
    }
    return group;
}

/// Room for CUPTI to write to.
struct SampleBuffer {
    static constexpr size_t room = 4096;

    explicit SampleBuffer(size_t reasonCount) : reasons(room * reasonCount) {
        for (size_t i = 0; i < room; ++i)
            places[i].reasons = &reasons[i * reasonCount];
    }

    std::vector<Cupti::Reason> reasons;
    std::vector<Cupti::Place> places{room};
    Cupti::Samples samples{.room = room, .places = places.data()};
};

class PcStream final : public backend::MetricStream {
public:
    PcStream(Gpu &gpu, std::chrono::nanoseconds period) : gpu_(gpu) {
        const Gpu::Use use(gpu_);
        Cupti::Target request = targetOf<Cupti::Target>();
        cupti().enable(&request);
        try {
            configure(period);
        } catch (...) {
            cupti().disable.attempt(&request);
            throw;
        }
    }
    PcStream(const PcStream &) = delete;
    PcStream &operator=(const PcStream &) = delete;
    ~PcStream() override {
        const Gpu::Use use(gpu_);
        Cupti::Target request = targetOf<Cupti::Target>();
        cupti().disable.attempt(&request);
    }

    std::chrono::nanoseconds period() const override { return period_; }
    std::chrono::nanoseconds patience() const override { return std::chrono::milliseconds(200); }

    void collect(backend::ReportSink &sink) override {
        const Gpu::Use use(gpu_);
        Cupti::Samples &samples = fetched_->samples;
        do {
            Cupti::Fetch request{targetOf<Cupti::Fetch>(), &samples};
            const int result = cupti().fetch.attempt(&request);
            if (result == Cupti::bufferIsFull) {
                sink.noteLoss();
                return;
            }
            cupti().fetch.check(result);
            std::vector<PcReport> reports(samples.count);
            std::ranges::transform(std::span(samples.places, samples.count), reports.begin(),
                                   [&](const Cupti::Place &place) { return reportOf(place); });
            if (!reports.empty())
                sink.add(std::as_bytes(std::span(reports)));
            if (samples.dropped != 0 || samples.hasOverflowed != 0)
                sink.noteLoss();
        } while (samples.count != 0 && samples.remaining != 0);
    }

    backend::Operation marker(uint32_t) override {
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "PcSampling sums its samples by address, so it has no place for a marker; GpuCounters has");
    }

private:
    template <class Request>
    Cupti::Target targetOf() const {
        return {.size = sizeof(Request), .context = gpu_.context()};
    }

    void configure(std::chrono::nanoseconds wanted) {
        const size_t reasonCount = learnReasons();
        fetched_ = std::make_unique<SampleBuffer>(reasonCount);
        leftOver_ = std::make_unique<SampleBuffer>(reasonCount);
        // Each multiprocessor samples one of its warps, at a power of two of its cycles.
        const auto kilohertz =
            static_cast<uint64_t>(attributeOf(gpu_.device(), Cuda::DeviceAttribute::ClockKhz));
        const uint64_t log2 =
            std::clamp<uint64_t>(std::bit_width(wanted.count() * kilohertz / 1'000'000), 9, 32) - 1;
        period_ = std::chrono::nanoseconds((uint64_t{1'000'000} << log2) / kilohertz);
        using Setting = Cupti::Setting;
        std::array settings{
            Setting{.which = Setting::periodLog2, .value = {log2}},
            Setting{.which = Setting::hardwareBytes, .value = {uint64_t{64} << 20}},
            Setting{.which = Setting::workerMilliseconds, .value = {5}},
            Setting{.which = Setting::buffer, .value = {reinterpret_cast<uintptr_t>(&leftOver_->samples)}}};
        Cupti::Settings request{targetOf<Cupti::Settings>(), settings.size(), settings.data()};
        cupti().configure(&request);
    }

    /// Returns how many there are.
    size_t learnReasons() {
        size_t count = 0;
        Cupti::ReasonCount counting{targetOf<Cupti::ReasonCount>(), &count};
        cupti().countReasons(&counting);
        std::vector<uint32_t> numbers(count);
        std::vector<std::array<char, Cupti::reasonNameBytes>> room(count);
        std::vector<char *> names(count);
        std::ranges::transform(room, names.begin(), [](auto &name) { return name.data(); });
        Cupti::ReasonList listing{targetOf<Cupti::ReasonList>(), count, numbers.data(), names.data()};
        cupti().listReasons(&listing);
        // The others are sums, or count some of the same samples again.
        constexpr std::string_view prefix = "smsp__pcsamp_warps_issue_stalled_";
        for (size_t i = 0; i < count; ++i)
            if (const std::string_view name = names[i];
                name.starts_with(prefix) && !name.ends_with("_not_issued"))
                states_[numbers[i]] = std::ranges::find(warpStates.begin(), warpStates.end() - 1,
                                                        name.substr(prefix.size()), &WarpState::reason) -
                                      warpStates.begin();
        return count;
    }

    PcReport reportOf(const Cupti::Place &place) const {
        PcReport report{startOfCode(place.function != nullptr ? place.function : "") + place.offset};
        for (const auto &[number, samples] : std::span(place.reasons, place.reasonCount))
            if (const auto state = states_.find(number); state != states_.end())
                report.samples[state->second] += samples;
        return report;
    }

    Gpu &gpu_;
    std::chrono::nanoseconds period_{};
    /// Positions in warpStates, by CUPTI's numbers.
    std::map<uint32_t, size_t> states_;
    std::unique_ptr<SampleBuffer> fetched_;
    /// CUPTI's own, for what has not been fetched.
    std::unique_ptr<SampleBuffer> leftOver_;
};

class PcSamplingSource final : public GpuMetricSource, private backend::MetricGroup {
public:
    using GpuMetricSource::GpuMetricSource;

    void enable() override { definition_ = definePcSampling(); }
    std::vector<MetricGroup *> groups() override { return {this}; }

private:
    const backend::GroupDefinition &definition() const override { return definition_; }

    std::shared_ptr<void> activate() override {
        if (!cupti().enable.exists())
            fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE,
                 "PcSampling needs the CUDA toolkit's libcupti on the library path");
        return {this, [](void *) {}}; // Only a stream has anything to set up.
    }

    std::unique_ptr<backend::MetricStream> openStream(std::chrono::nanoseconds period) override {
        return std::make_unique<PcStream>(gpu(), period);
    }

    std::unique_ptr<backend::MetricQuery> createQuery() override {
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "PcSampling is for streamers, not for queries");
    }

    backend::GroupDefinition definition_;
};

} // namespace

std::unique_ptr<backend::MetricSource> makePcSamplingSource(OpenGpu open) {
    return std::make_unique<PcSamplingSource>(std::move(open));
}

} // namespace nadir::nvidia
