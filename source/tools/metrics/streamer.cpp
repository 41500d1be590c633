#include "tools/metrics/streamer.h"

#include "entry_points.h"
#include "tools/metrics/device_metrics.h"

namespace nadir::metrics {

Streamer::Streamer(Group &group, zet_metric_streamer_desc_t &desc, backend::EventRef event)
    : group_(group),
      usage_(group.owner().use(group)),
      collector_(std::make_shared<Collector>(group, std::chrono::nanoseconds(desc.samplingPeriod),
                                             desc.notifyEveryNReports, std::move(event))) {
    os::startThread("nadir-metrics", {}, [collector = collector_] { collector->run(); });
    desc.samplingPeriod = static_cast<uint32_t>(std::min<int64_t>(collector_->period().count(), UINT32_MAX));
    desc.notifyEveryNReports = collector_->threshold();
}

Streamer::~Streamer() {
    collector_->close();
}

void zetMetricStreamerOpen(core::Context &context, core::Device &device, Group &group,
                           zet_metric_streamer_desc_t &desc, core::Event *event,
                           zet_metric_streamer_handle_t &streamer) {
    DeviceMetrics &metrics = DeviceMetrics::of(context.requireMember(device));
    metrics.requireEnabled();
    metrics.requireOwn(group).requireSampling(ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED);
    metrics.requireActive(group);
    streamer = createObject<Streamer>(group, desc, event != nullptr ? event->settableState() : nullptr);
}

void zetMetricStreamerClose(Streamer &streamer) {
    destroyObject(streamer);
}

ze_result_t zetMetricStreamerReadData(Streamer &streamer, uint32_t reports, size_t &bytes, uint8_t *raw) {
    if (bytes == 0 || raw == nullptr) {
        bytes = streamer.collector().bytesFor(reports);
        return ZE_RESULT_SUCCESS;
    }
    const auto result = streamer.collector().read(reports, std::as_writable_bytes(std::span(raw, bytes)));
    bytes = result.bytes;
    return result.lost ? ZE_RESULT_WARNING_DROPPED_DATA : ZE_RESULT_SUCCESS;
}

void zetCommandListAppendMetricStreamerMarker(core::CommandList &list, Streamer &streamer, uint32_t value) {
    core::Device &measured = streamer.group().owner().device();
    if (!list.device().isWithin(measured) && !measured.isWithin(list.device()))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the list is of another device than the streamer");
    std::vector<backend::Operation> markers;
    for (size_t set = 0; set < streamer.group().parts().size(); ++set)
        if (measured.isWithin(list.device()) || list.device().isWithin(*measured.subDevices()[set]))
            markers.push_back(streamer.collector().marker(set, value));
    requireMetricsQueue(list);
    for (backend::Operation &marker : markers)
        list.append(std::move(marker), {});
}

} // namespace nadir::metrics
