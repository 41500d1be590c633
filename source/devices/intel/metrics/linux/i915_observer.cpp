// i915's perf streams.
#include "devices/intel/commands/batch.h"
#include "devices/intel/metrics/linux/observers.h"
#include "os_interface/linux/sysfs.h"

#include <i915_drm.h>

#include <cstring>

namespace nadir::intel {
namespace {

class I915ReportFile final : public DrmReportFile {
public:
    I915ReportFile(os::Descriptor file, uint32_t reportBytes)
        : DrmReportFile(std::move(file)), reportBytes_(reportBytes) {}

private:
    void unpack(std::span<const std::byte> bytes, backend::ReportSink &sink) override {
        for (drm_i915_perf_record_header header{}; bytes.size() >= sizeof header;
             bytes = bytes.subspan(header.size)) {
            std::memcpy(&header, bytes.data(), sizeof header);
            const bool isSample = header.type == DRM_I915_PERF_RECORD_SAMPLE;
            if (header.size < sizeof header + (isSample ? reportBytes_ : 0) || header.size > bytes.size())
                fail(ZE_RESULT_ERROR_UNKNOWN, "the kernel gives an OA record of {} bytes", header.size);
            if (isSample)
                sink.add(bytes.subspan(sizeof header, reportBytes_));
            else if (header.type == DRM_I915_PERF_RECORD_OA_REPORT_LOST ||
                     header.type == DRM_I915_PERF_RECORD_OA_BUFFER_LOST)
                sink.noteLoss();
        }
    }

    bool recover(backend::ReportSink &) override { return false; }

    const uint32_t reportBytes_;
};

class I915Observer final : public DrmObserver {
public:
    explicit I915Observer(const Card &card) : DrmObserver(card, 0, "dev.i915.perf_stream_paranoid") {}

    OaUnit findOaUnit() override {
        // A kernel that does not know the parameter drives no GPU on which the two clocks differ.
        auto rate = static_cast<int>(card().hardware().timestampHz);
        drm_i915_getparam request{I915_PARAM_OA_TIMESTAMP_FREQUENCY, &rate};
        control(DRM_IOCTL_I915_GETPARAM, &request);
        if (rate <= 0)
            fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, "i915 does not tell the rate of the GPU's clock");
        // It opens the trigger's register to no batch.
        return {static_cast<uint64_t>(rate), false,
                std::max<uint64_t>(os::probeNumber("/proc/sys/dev/i915/oa_max_sample_rate").value_or(100'000),
                                   1)};
    }

    std::unique_ptr<ReportFile> openOa(const OaRegisters &registers, OaFormat format, uint32_t reportBytes,
                                       uint32_t exponent) override {
        // Reads see only what the kernel's timer has found, by default every 5 ms. It takes no less than
        // this.
        constexpr uint64_t shortestPoll = 100'000;
        const uint64_t period = (uint64_t{2} << exponent) * std::nano::den / findOaUnit().ticksPerSecond;
        const auto open = [&](uint64_t id) {
            const auto properties = std::to_array<std::array<uint64_t, 2>>(
                {{DRM_I915_PERF_PROP_SAMPLE_OA, 1},
                 {DRM_I915_PERF_PROP_OA_METRICS_SET, id},
                 {DRM_I915_PERF_PROP_OA_FORMAT, format == OaFormat::A24u40
                                                    ? I915_OA_FORMAT_A24u40_A14u32_B8_C8
                                                    : I915_OA_FORMAT_A32u40_A4u32_B8_C8},
                 {DRM_I915_PERF_PROP_OA_EXPONENT, exponent},
                 {DRM_I915_PERF_PROP_POLL_OA_PERIOD, std::clamp(period, shortestPoll, 50 * shortestPoll)}});
            drm_i915_perf_open_param request{.flags = I915_PERF_FLAG_FD_CLOEXEC,
                                             .num_properties = properties.size(),
                                             .properties_ptr = addressOf(properties.data())};
            return control(DRM_IOCTL_I915_PERF_OPEN, &request);
        };
        return std::make_unique<I915ReportFile>(withConfiguration(registers, open), reportBytes);
    }

    std::optional<StallUnit> findStallUnit() override { return std::nullopt; }
    std::unique_ptr<ReportFile> openStalls(uint64_t) override {
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "i915 does not sample stalls");
    }

private:
    int addConfiguration(std::string_view uuid, const OaRegisters &registers) const override {
        drm_i915_perf_oa_config request{.n_mux_regs = static_cast<uint32_t>(registers.multiplexers.size()),
                                        .n_boolean_regs = static_cast<uint32_t>(registers.counters.size()),
                                        .n_flex_regs = static_cast<uint32_t>(registers.flexible.size()),
                                        .mux_regs_ptr = addressOf(registers.multiplexers.data()),
                                        .boolean_regs_ptr = addressOf(registers.counters.data()),
                                        .flex_regs_ptr = addressOf(registers.flexible.data())};
        uuid.copy(request.uuid, sizeof request.uuid);
        return control(DRM_IOCTL_I915_PERF_ADD_CONFIG, &request);
    }

    void removeConfiguration(uint64_t id) const override { control(DRM_IOCTL_I915_PERF_REMOVE_CONFIG, &id); }
};

} // namespace

std::unique_ptr<Observer> observeI915(const Card &card) {
    return std::make_unique<I915Observer>(card);
}

} // namespace nadir::intel
