// xe's observation streams.
#include "devices/intel/commands/batch.h"
#include "devices/intel/linux/xe_queries.h"
#include "devices/intel/metrics/linux/observers.h"

#include <sys/ioctl.h>

namespace nadir::intel {
namespace {

class XeReportFile final : public DrmReportFile {
public:
    XeReportFile(os::Descriptor file, drm_xe_observation_type type)
        : DrmReportFile(std::move(file)), type_(type) {}

private:
    void unpack(std::span<const std::byte> bytes, backend::ReportSink &sink) override { sink.add(bytes); }

    bool recover(backend::ReportSink &sink) override {
        drm_xe_oa_stream_status status{};
        if (type_ == DRM_XE_OBSERVATION_TYPE_OA &&
            ioctl(descriptor(), DRM_XE_OBSERVATION_IOCTL_STATUS, &status) != 0)
            return false;
        // A counter that wraps loses nothing.
        if (status.oa_status != DRM_XE_OASTATUS_COUNTER_OVERFLOW)
            sink.noteLoss();
        return true;
    }

    const drm_xe_observation_type type_;
};

uint64_t xeFormatOf(OaFormat format) {
    constexpr uint64_t select = 1 << 8;
    constexpr uint64_t wideCounters = 1 << 16;
    return format == OaFormat::Pec64 ? DRM_XE_OA_FMT_TYPE_PEC | 1 * select | wideCounters
                                     : DRM_XE_OA_FMT_TYPE_OAG | 5 * select;
}

class XeObserver final : public DrmObserver {
public:
    XeObserver(const Card &card, uint32_t tile) : DrmObserver(card, tile, "dev.xe.observation_paranoid") {}

    OaUnit findOaUnit() override {
        // The kernel sets no limit. This one keeps the reports below 300 MB a second.
        constexpr uint64_t mostReportsPerSecond = 500'000;
        return {globalUnit().oa_timestamp_freq, card().hardware().product.ipVersion >= ipVersion(12, 55),
                mostReportsPerSecond};
    }

    std::unique_ptr<ReportFile> openOa(const OaRegisters &registers, OaFormat format, uint32_t,
                                       uint32_t exponent) override {
        const uint32_t unit = globalUnit().oa_unit_id;
        const auto open = [&](uint64_t id) {
            return openStream(DRM_XE_OBSERVATION_TYPE_OA,
                              {{DRM_XE_OA_PROPERTY_OA_UNIT_ID, unit},
                               {DRM_XE_OA_PROPERTY_SAMPLE_OA, 1},
                               {DRM_XE_OA_PROPERTY_OA_METRIC_SET, id},
                               {DRM_XE_OA_PROPERTY_OA_FORMAT, xeFormatOf(format)},
                               {DRM_XE_OA_PROPERTY_OA_PERIOD_EXPONENT, exponent}});
        };
        return std::make_unique<XeReportFile>(withConfiguration(registers, open), DRM_XE_OBSERVATION_TYPE_OA);
    }

    std::optional<StallUnit> findStallUnit() override {
        if (!answers(DRM_XE_DEVICE_QUERY_EU_STALL))
            return std::nullopt;
        const Reply reply = queryXe(*card().node(), DRM_XE_DEVICE_QUERY_EU_STALL, "the GPU's stall sampling");
        const auto info = reply.at<drm_xe_query_eu_stall>(0);
        StallUnit unit{info.record_size, info.per_xecore_buf_size};
        while (unit.cycles.size() < info.num_sampling_rates)
            unit.cycles.push_back(reply.at<uint64_t>(sizeof info + unit.cycles.size() * sizeof(uint64_t)));
        return unit.cycles.empty() ? std::nullopt : std::optional(unit);
    }

    std::unique_ptr<ReportFile> openStalls(uint64_t cycles) override {
        os::Descriptor stream =
            adopt(openStream(DRM_XE_OBSERVATION_TYPE_EU_STALL, {{DRM_XE_EU_STALL_PROP_GT_ID, mainEngine().gt},
                                                                {DRM_XE_EU_STALL_PROP_SAMPLE_RATE, cycles}}),
                  "stall samples");
        if (ioctl(stream.get(), DRM_XE_OBSERVATION_IOCTL_ENABLE, 0) != 0)
            os::failSystem(errno, "start", "the GPU's stall sampling");
        return std::make_unique<XeReportFile>(std::move(stream), DRM_XE_OBSERVATION_TYPE_EU_STALL);
    }

private:
    /// An older kernel does not know the query, and a GPU may lack the unit.
    bool answers(uint32_t query) const {
        drm_xe_device_query request{.query = query};
        const int result = control(DRM_IOCTL_XE_DEVICE_QUERY, &request);
        return result != -EINVAL && result != -ENODEV;
    }

    drm_xe_oa_unit globalUnit() const {
        if (answers(DRM_XE_DEVICE_QUERY_OA_UNITS)) {
            using Instance = drm_xe_engine_class_instance;
            const Reply reply = queryXe(*card().node(), DRM_XE_DEVICE_QUERY_OA_UNITS, "the GPU's OA units");
            size_t offset = sizeof(drm_xe_query_oa_units);
            for (uint32_t left = reply.at<drm_xe_query_oa_units>(0).num_oa_units; left != 0; --left) {
                const auto unit = reply.at<drm_xe_oa_unit>(offset);
                if (unit.oa_unit_type == DRM_XE_OA_UNIT_TYPE_OAG && unit.num_engines != 0 &&
                    unit.oa_timestamp_freq != 0 &&
                    reply.at<Instance>(offset + sizeof unit).gt_id == mainEngine().gt)
                    return unit;
                offset += sizeof unit + unit.num_engines * sizeof(Instance);
            }
        }
        fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE,
             "xe lists no OA unit for this GPU: that takes Linux 6.11, and a virtual function has none");
    }

    int observe(drm_xe_observation_type type, drm_xe_observation_op operation, const void *argument) const {
        drm_xe_observation_param request{
            .observation_type = type, .observation_op = operation, .param = addressOf(argument)};
        return control(DRM_IOCTL_XE_OBSERVATION, &request);
    }

    int openStream(drm_xe_observation_type type,
                   std::initializer_list<std::pair<uint32_t, uint64_t>> properties) const {
        // For both types of stream, the extension that sets a property is 0.
        std::vector<drm_xe_ext_set_property> chain;
        for (const auto &[property, value] : properties)
            chain.push_back({.property = property, .value = value});
        for (size_t i = 1; i < chain.size(); ++i)
            chain[i - 1].base.next_extension = addressOf(&chain[i]);
        return observe(type, DRM_XE_OBSERVATION_OP_STREAM_OPEN, chain.data());
    }

    int addConfiguration(std::string_view uuid, const OaRegisters &registers) const override {
        std::vector writes = registers.multiplexers;
        for (const auto *more : {&registers.counters, &registers.flexible})
            writes.insert(writes.end(), more->begin(), more->end());
        drm_xe_oa_config request{.n_regs = static_cast<uint32_t>(writes.size()),
                                 .regs_ptr = addressOf(writes.data())};
        uuid.copy(request.uuid, sizeof request.uuid);
        return observe(DRM_XE_OBSERVATION_TYPE_OA, DRM_XE_OBSERVATION_OP_ADD_CONFIG, &request);
    }

    void removeConfiguration(uint64_t id) const override {
        observe(DRM_XE_OBSERVATION_TYPE_OA, DRM_XE_OBSERVATION_OP_REMOVE_CONFIG, &id);
    }
};

} // namespace

std::unique_ptr<Observer> observeXe(const Card &card, uint32_t tile) {
    return std::make_unique<XeObserver>(card, tile);
}

} // namespace nadir::intel
