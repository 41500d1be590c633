// The EU stall streams of xe and of Intel's i915. The interpreter never stalls, so a sample's reason is the
// kind of its instruction.
#include "drivers/observation.h"
#include "drivers/queries.h"
#include "drivers/stream.h"

#include <i915_drm.h>
#include <xe_drm.h>

#include <bitset>

namespace nadir::emulator {
namespace {

constexpr size_t stallBytes = 64;
constexpr size_t stallBytesPerCore = 512 << 10;
constexpr std::uint64_t stallRateStep = 251;
constexpr std::uint64_t stallRates = 7;

class StallStream final : public Stream {
public:
    StallStream(Card &card, unsigned tile, std::uint64_t period, size_t wakeAt)
        : Stream(card, tile), activity_(card.activity.at(tile)), period_(period), wakeAt_(wakeAt) {}

    std::string read(const Caller &caller, std::uint64_t, size_t size) override {
        require(enabled_, card_.onXe() ? EINVAL : EIO);
        require(size >= stallBytes);
        beginRead();
        if (blocks(caller) && samples_.size() < wakeAt_)
            throw NothingYet{};
        // Intel's i915 marks the records instead.
        const bool dropped = std::exchange(dropped_, false);
        require(!dropped || card_.onPrelim(), EIO);
        std::string bytes;
        for (; !samples_.empty() && bytes.size() + stallBytes <= size; samples_.pop_front())
            bytes += recordOf(samples_.front(), dropped);
        return endRead(caller, std::move(bytes));
    }

    /// Both drivers number these calls alike.
    Reply ioctl(const Caller &caller) override {
        const bool enables = caller.integer(1) == DRM_XE_OBSERVATION_IOCTL_ENABLE;
        require(enables || caller.integer(1) == DRM_XE_OBSERVATION_IOCTL_DISABLE);
        enable(enables);
        return 0;
    }

    void enable(bool enables) {
        if (std::exchange(enabled_, enables) != enables) {
            samples_.clear();
            activity_.samples.clear();
            activity_.untilSample = activity_.samplePeriod = enables ? period_ : 0;
        }
    }

private:
    bool update() override {
        // The interpreter keeps few of the cores busy.
        for (const eu::Activity::Sample &sample : std::exchange(activity_.samples, {})) {
            if (samples_.size() < stallBytesPerCore / stallBytes)
                samples_.push_back(sample);
            else
                dropped_ = true;
        }
        return samples_.size() >= wakeAt_;
    }

    void stop() override {
        const auto holder = binding_->stallStreams.at(tile_).lock();
        if (holder.get() == this)
            activity_.samplePeriod = 0;
    }

    std::string recordOf(const eu::Activity::Sample &sample, bool dropped) const {
        const bool xe2 = card_.gpu().version >= 2000;
        constexpr unsigned controlBit = 45, sendBit = 61, syncBit = 85, endBit = 112, dropBit = 408;
        const unsigned activeBit = xe2 ? 101 : 29;
        std::bitset<8 * stallBytes> bits(sample.ip >> 3);
        bits.set(sample.kind == eu::Activity::flow      ? controlBit
                 : sample.kind == eu::Activity::message ? sendBit
                 : sample.kind == eu::Activity::barrier ? syncBit
                                                        : activeBit);
        bits.set(endBit, xe2);
        bits.set(dropBit, dropped);
        return bytesOf(bits);
    }

    eu::Activity &activity_;
    const std::uint64_t period_;
    const size_t wakeAt_;
    std::deque<eu::Activity::Sample> samples_;
    bool dropped_ = false;
};

std::shared_ptr<StallStream> takeStallUnit(Card &card, unsigned tile, std::uint64_t steps, size_t wakeAt) {
    std::weak_ptr<Stream> &slot = card.binding()->stallStreams.at(tile);
    const auto holder = slot.lock();
    require(!holder || holder->closed(), EBUSY);
    auto stream = std::make_shared<StallStream>(card, tile, steps * stallRateStep, wakeAt);
    card.activity.at(tile).samplePeriod = 0;
    slot = stream;
    return stream;
}

} // namespace

std::string xeStallUnit(const Card &card) {
    require(card.gpu().hasSimd16Eus(), ENODEV);
    std::string reply = record<drm_xe_query_eu_stall>([](auto &unit) {
        unit.capabilities = DRM_XE_EU_STALL_CAPS_BASE;
        unit.record_size = stallBytes;
        unit.per_xecore_buf_size = stallBytesPerCore;
        unit.num_sampling_rates = stallRates;
    });
    for (std::uint64_t step = 1; step <= stallRates; ++step)
        reply += bytesOf(step * stallRateStep);
    return reply;
}

Reply openStallStream(Client &client, const Caller &caller,
                      const std::map<std::uint32_t, std::uint64_t> &properties) {
    Card &card = client.card;
    require(card.gpu().hasSimd16Eus(), ENODEV);
    requireObserver(client, caller);
    const auto given = [&](std::uint32_t property, std::uint64_t otherwise) {
        return properties.contains(property) ? properties.at(property) : otherwise;
    };
    const std::uint64_t gt = given(DRM_XE_EU_STALL_PROP_GT_ID, card.gts().size());
    const std::uint64_t steps = given(DRM_XE_EU_STALL_PROP_SAMPLE_RATE, 4 * stallRateStep) / stallRateStep;
    const std::uint64_t wakeAt = given(DRM_XE_EU_STALL_PROP_WAIT_NUM_REPORTS, 1);
    require(gt < card.gts().size() && !card.gts()[gt].media && steps >= 1 && steps <= stallRates);
    require(wakeAt >= 1 && wakeAt <= stallBytesPerCore / stallBytes * card.gpu().subslices);
    const unsigned tile = card.gts()[gt].tile;
    return Stream::install(client.machine, takeStallUnit(card, tile, steps, wakeAt), "xe_eu_stall", 0);
}

Reply openPrelimStallStream(Client &client, const Caller &caller, const drm_i915_perf_open_param &request) {
    enum Property : std::uint16_t { bufferBytes = 1001, rate, pollNs, engineClass, engineInstance, wakeAt };
    std::map<std::uint64_t, std::uint64_t> given{{bufferBytes, 128 << 10}, {rate, 4},
                                                 {pollNs, 10'000'000},     {engineClass, compute},
                                                 {engineInstance, 0},      {wakeAt, 1}};
    require(request.num_properties > 0 && request.num_properties <= wakeAt);
    for (const auto &[name, value] :
         caller.readArray<std::array<std::uint64_t, 2>>(request.properties_ptr, request.num_properties)) {
        require(name > 0 && name <= wakeAt);
        given[name] = value;
    }
    Card &card = client.card;
    const std::optional<Engine> engine = card.findI915Engine(given[engineClass], given[engineInstance]);
    require(given[bufferBytes] == 128 << 10 || given[bufferBytes] == 256 << 10 ||
            given[bufferBytes] == 512 << 10);
    require(engine && given[rate] >= 1 && given[rate] <= stallRates && given[pollNs] >= 100'000);
    require(card.gpu().isPonteVecchio(), EPERM);
    requireObserver(client, caller);
    require(given[wakeAt] >= 1 && given[wakeAt] <= given[bufferBytes] / stallBytes * card.gpu().subslices);
    const auto stream = takeStallUnit(card, engine.value_or(Engine()).gt, given[rate], given[wakeAt]);
    stream->enable(!(request.flags & I915_PERF_FLAG_DISABLED));
    return Stream::install(client.machine, stream, "i915_eu_stall",
                           (request.flags & I915_PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0) |
                               (request.flags & I915_PERF_FLAG_FD_NONBLOCK ? O_NONBLOCK : 0));
}

} // namespace nadir::emulator
