#pragma once

#include "devices/intel/queue/channel_group.h"
#include "devices/intel/queue/event_times.h"

namespace nadir::intel {

/// What a queue's encoders hand on to each other.
struct EncoderState {
    /// Of a command that has run out of room: the ticks at its start and end, and the next piece of its
    /// transfer.
    std::shared_ptr<backend::Block> ticks;
    uint64_t piece = 0;
    EventTimes eventTimes;
    /// Of a query of events' times that has been promised to the device.
    std::optional<std::vector<EventTimes::Source>> timeSources;
    /// What that query's commands read.
    std::vector<std::shared_ptr<backend::Block>> timeBlocks;
    /// How many launches that have not retired hold buffers of their own.
    std::atomic<size_t> launchesWithResources{0};
};

/// Writes a queue's commands to its channels, for the length of one HardwareQueue::withEncoder().
class RingEncoder final : public backend::Encoder {
public:
    RingEncoder(ChannelGroup &group, EncoderState &state) : group_(group), state_(state), writer_(group) {}

    backend::Executor executorOf(const backend::Operation &operation) override;
    bool encode(const backend::Operation &operation, bool timed,
                std::unique_ptr<backend::Completion> &completion) override;
    void noteEvents(const backend::Command &command, backend::Completion *completion) override;
    bool encodeWait(const backend::HardwareQueue &producer, const backend::FenceValue &fence) override;
    backend::FenceValue roomAt() const override;
    backend::FenceValue encodeFence() override { return writer_.endStep(); }
    std::optional<backend::FenceValue> flush() override { return writer_.submit(); }

    bool canBundle(const backend::Operation &operation) override;
    std::unique_ptr<backend::Bundle> createBundle(std::span<const backend::Command> commands) override;
    bool updateBundle(backend::Bundle &bundle, size_t index, const backend::Operation &operation) override;
    bool encodeBundle(const backend::Bundle &bundle) override;

private:
    bool encodeLaunch(const backend::Launch &launch, std::unique_ptr<LaunchResources> &resources);
    bool encodeTransfer(const backend::Operation &operation);
    /// Returns whether the engine can answer the query.
    bool findTimes(const backend::CopyEventTimes &query);
    bool encodeTimes(const backend::CopyEventTimes &query);

    ChannelGroup &group_;
    EncoderState &state_;
    ChannelGroup::Writer writer_;
    /// Set where it is not the ring that lacks room.
    std::optional<backend::FenceValue> roomAt_;
    /// A query of events' times has been left to the host, so nothing more is encoded.
    bool awaitsHostQuery_ = false;
};

/// The channels of a queue that makeQueue() has made.
const ChannelGroup &channelsOf(const backend::HardwareQueue &queue);

/// Leaves of two readings of an engine's clock the bits that the device promises in a kernel's timestamps.
backend::Timestamps kernelTimestamps(const Gpu &gpu, uint64_t start, uint64_t end);

} // namespace nadir::intel
