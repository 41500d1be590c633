#include "common/sysman/rising_counter.h"
#include "devices/intel/sysman/windows/domains.h"
#include "devices/intel/sysman/windows/poll.h"

namespace nadir::intel {
namespace {

class KmdEngine final : public backend::EngineSensor {
public:
    KmdEngine(zes_engine_group_t group, kmd::Reading reading) : group_(group), reading_(std::move(reading)) {}

    zes_engine_properties_t properties() const override { return {.type = group_}; }

    zes_engine_stats_t activity() override {
        const std::lock_guard lock(mutex_);
        const auto [busy, whole] = reading_.take().replies[0].value<std::array<uint64_t, 2>>();
        return {busy_.update(busy), whole_.update(whole)};
    }

private:
    const zes_engine_group_t group_;
    kmd::Reading reading_;
    std::mutex mutex_;
    backend::RisingCounter busy_;
    backend::RisingCounter whole_;
};

struct EngineKind {
    zes_engine_group_t group;
    bool isSingle;
};

/// The last two are the video engines of kernel drivers that predate MEDIA_CODEC_SINGLE.
constexpr std::array<EngineKind, 12> engineKinds{{{ZES_ENGINE_GROUP_ALL, false},
                                                  {ZES_ENGINE_GROUP_COMPUTE_ALL, false},
                                                  {ZES_ENGINE_GROUP_RENDER_ALL, false},
                                                  {ZES_ENGINE_GROUP_MEDIA_ALL, false},
                                                  {ZES_ENGINE_GROUP_COPY_ALL, false},
                                                  {ZES_ENGINE_GROUP_COMPUTE_SINGLE, true},
                                                  {ZES_ENGINE_GROUP_RENDER_SINGLE, true},
                                                  {ZES_ENGINE_GROUP_COPY_SINGLE, true},
                                                  {ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE, true},
                                                  {ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE, true},
                                                  {ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE, true},
                                                  {ZES_ENGINE_GROUP_MEDIA_ENCODE_SINGLE, true}}};

} // namespace

Sensors<backend::EngineSensor> findEngines(kmd::Driver &driver) {
    constexpr uint32_t mostOfAKind = 16;
    kmd::Requests requests;
    for (const EngineKind &kind : engineKinds)
        requests.push_back(kmd::activity::instances.get(kind.group));
    const kmd::Replies counts = driver.ask(requests);
    const auto poll = kmd::Reading::makePoll(driver);
    Sensors<backend::EngineSensor> sensors;
    for (size_t i = 0; i < engineKinds.size(); ++i) {
        const auto [group, isSingle] = engineKinds[i];
        const uint32_t count = counts[i].valueOr(0U);
        if (count > mostOfAKind)
            fail(ZE_RESULT_ERROR_UNKNOWN, "the kernel driver gives the GPU {} engines of one kind", count);
        for (uint32_t instance = 0; instance < (isSingle ? count : std::min(count, 1U)); ++instance) {
            const auto number = isSingle ? std::vector{instance} : std::vector<uint32_t>{};
            sensors.push_back(std::make_unique<KmdEngine>(
                group, kmd::Reading(poll, {kmd::activity::counters.get(group, number)})));
        }
        if (group == ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE && count != 0)
            break;
    }
    return sensors;
}

} // namespace nadir::intel
