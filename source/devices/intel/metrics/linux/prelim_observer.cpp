#include "devices/intel/metrics/linux/prelim_observer.h"

#include "devices/intel/commands/batch.h"
#include "devices/intel/linux/prelim_interface.h"
#include "devices/intel/metrics/linux/observers.h"

namespace nadir::intel {
namespace {

class PrelimStallFile final : public DrmReportFile {
public:
    static constexpr size_t recordBytes = 64;

    using DrmReportFile::DrmReportFile;

private:
    void unpack(std::span<const std::byte> bytes, backend::ReportSink &sink) override {
        // The kernel sets this bit in the records of a core whose buffer has overflowed.
        constexpr size_t overflowByte = 51;
        bool hasLost = false;
        for (size_t at = overflowByte; at < bytes.size(); at += recordBytes)
            hasLost = hasLost || (bytes[at] & std::byte{1}) != std::byte{};
        if (hasLost)
            sink.noteLoss();
        sink.add(bytes);
    }

    bool recover(backend::ReportSink &) override { return false; }
};

class PrelimMaxObserver final : public DrmObserver {
public:
    PrelimMaxObserver(const Card &card, uint32_t tile)
        : DrmObserver(card, tile, "dev.i915.perf_stream_paranoid") {}

    std::optional<StallUnit> findStallUnit() override {
        if (card().obstacle() != nullptr)
            return std::nullopt;
        StallUnit unit{PrelimStallFile::recordBytes, bufferBytes};
        for (uint64_t steps = 1; steps <= mostSteps; ++steps)
            unit.cycles.push_back(steps * cyclesPerStep);
        return unit;
    }

    std::unique_ptr<ReportFile> openStalls(uint64_t cycles) override {
        // Reads see only what the kernel's timer has found, by default every 10 ms.
        constexpr uint64_t pollNanoseconds = 1'000'000;
        const auto properties =
            std::to_array<std::array<uint64_t, 2>>({{prelim::stallBufferBytes, bufferBytes},
                                                    {prelim::stallRate, cycles / cyclesPerStep},
                                                    {prelim::stallPollTime, pollNanoseconds},
                                                    {prelim::stallEngineClass, I915_ENGINE_CLASS_COMPUTE},
                                                    {prelim::stallEngine, mainEngine().instance}});
        drm_i915_perf_open_param request{.flags = I915_PERF_FLAG_FD_CLOEXEC | prelim::stallStream,
                                         .num_properties = properties.size(),
                                         .properties_ptr = addressOf(properties.data())};
        return std::make_unique<PrelimStallFile>(
            adopt(control(DRM_IOCTL_I915_PERF_OPEN, &request), "stall samples"));
    }

    OaUnit findOaUnit() override { failWithoutOa(); }
    std::unique_ptr<ReportFile> openOa(const OaRegisters &, OaFormat, uint32_t, uint32_t) override {
        failWithoutOa();
    }

private:
    static constexpr uint64_t bufferBytes = 512 << 10, cyclesPerStep = 251, mostSteps = 7;

    [[noreturn]] static void failWithoutOa() {
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "Nadir does not read the OA counters of Data Center Max");
    }
    int addConfiguration(std::string_view, const OaRegisters &) const override { failWithoutOa(); }
    void removeConfiguration(uint64_t) const override { failWithoutOa(); }
};

} // namespace

std::unique_ptr<Observer> observeMaxOnPrelim(const Card &card, uint32_t tile) {
    return std::make_unique<PrelimMaxObserver>(card, tile);
}

} // namespace nadir::intel
