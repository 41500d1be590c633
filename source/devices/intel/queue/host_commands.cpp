#include "devices/intel/queue/host_commands.h"

#include "common/sync/event_state.h"
#include "devices/intel/gpu.h"
#include "devices/intel/queue/probe.h"
#include "devices/intel/queue/staging.h"
#include "devices/intel/queue/streamer_commands.h"

namespace nadir::intel {
namespace {

template <class Value>
void copyValue(Gpu &gpu, Channel &channel, void *to, const Value *from) {
    stageTransfer(gpu, channel,
                  {.to = static_cast<std::byte *>(to),
                   .from = reinterpret_cast<const std::byte *>(from),
                   .width = sizeof(Value)});
}

} // namespace

bool needsHost(Gpu &gpu, const Channel &channel, const backend::Operation &operation) {
    if (const auto *launch = std::get_if<backend::Launch>(&operation))
        return launch->indirect.groups != nullptr || launch->indirect.launches != nullptr;
    if (const auto transfer = Transfer::of(operation))
        return !managesAlone(gpu, channel, *transfer);
    if (const auto *stamp = std::get_if<backend::WriteTimestamp>(&operation))
        return addressOf(stamp->to) % sizeof(uint64_t) != 0 ||
               !managesAlone(gpu, channel, {.to = stamp->to, .width = sizeof(uint64_t)});
    if (const Probe *probe = Probe::in(operation))
        return !probe->write;
    return std::holds_alternative<backend::HostCall>(operation) ||
           std::holds_alternative<backend::CopyEventTimes>(operation);
}

void runOnHost(Gpu &gpu, Channel &channel, const backend::Operation &operation) {
    if (const auto transfer = Transfer::of(operation)) {
        stageTransfer(gpu, channel, *transfer);
    } else if (const auto *call = std::get_if<backend::HostCall>(&operation)) {
        call->function(call->data);
    } else if (const Probe *probe = Probe::in(operation)) {
        probe->run();
    } else if (const auto *stamp = std::get_if<backend::WriteTimestamp>(&operation)) {
        const uint64_t now = channel.readClock();
        copyValue(gpu, channel, stamp->to, &now);
    } else {
        for (const auto &[event, to] : std::get<backend::CopyEventTimes>(operation).entries)
            if (const auto times = event->times())
                copyValue(gpu, channel, to, &*times);
    }
}

backend::Launch resolveCounts(Gpu &gpu, Channel &channel, backend::Launch launch) {
    const backend::IndirectCounts indirect = std::exchange(launch.indirect, {});
    uint32_t launches = UINT32_MAX;
    if (indirect.launches != nullptr)
        copyValue(gpu, channel, &launches, indirect.launches);
    if (indirect.position >= launches)
        launch.groupCount = {};
    else if (indirect.groups != nullptr)
        copyValue(gpu, channel, launch.groupCount.data(), indirect.groups);
    return launch;
}

} // namespace nadir::intel
