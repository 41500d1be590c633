// Engine groups, and SR-IOV's virtual functions, which share them.

#include "devices/intel/sysman/linux/activity.h"
#include "devices/intel/sysman/linux/domains.h"
#include "os_interface/linux/sysfs.h"

namespace nadir::intel {
namespace {

struct GroupNames {
    zes_engine_group_t single;
    zes_engine_group_t all;
};

constexpr std::array<GroupNames, engineClasses> groupsByClass{{
    {ZES_ENGINE_GROUP_RENDER_SINGLE, ZES_ENGINE_GROUP_RENDER_ALL},
    {ZES_ENGINE_GROUP_COPY_SINGLE, ZES_ENGINE_GROUP_COPY_ALL},
    {ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE, ZES_ENGINE_GROUP_MEDIA_ALL},
    {ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE, ZES_ENGINE_GROUP_MEDIA_ALL},
    {ZES_ENGINE_GROUP_COMPUTE_SINGLE, ZES_ENGINE_GROUP_COMPUTE_ALL},
}};

const GroupNames &groupsOf(const Engine &engine) {
    return groupsByClass[static_cast<size_t>(engine.kind)];
}

uint32_t enabledFunctions(const Card &card) {
    return static_cast<uint32_t>(os::probeNumber(card.folders().device / "sriov_numvfs").value_or(0));
}

class EngineGroup final : public backend::EngineSensor {
public:
    EngineGroup(const Card &card, Activity &activity, const zes_engine_properties_t &properties,
                std::vector<size_t> engines)
        : card_(card), activity_(activity), properties_(properties), own_{std::move(engines)} {}

    zes_engine_properties_t properties() const override { return properties_; }
    zes_engine_stats_t activity() override { return activity_.read(own_); }
    uint32_t virtualFunctions() override { return enabledFunctions(card_); }

    std::vector<zes_engine_stats_t> activityByFunction() override {
        const uint32_t functions = virtualFunctions();
        if (functions == 0)
            backend::failLacking("activity by function, as it has no virtual function enabled");
        const std::lock_guard lock(mutex_);
        std::vector<zes_engine_stats_t> shares{activity()};
        for (uint32_t function = 1; function <= functions; ++function)
            shares.push_back(activity_.read(
                others_.try_emplace(function, Activity::Meter{own_.engines, function}).first->second));
        return shares;
    }

private:
    const Card &card_;
    Activity &activity_;
    zes_engine_properties_t properties_;
    Activity::Meter own_;
    std::mutex mutex_;
    std::map<uint32_t, Activity::Meter> others_;
};

class VirtualFunction final : public backend::VirtualFunction {
public:
    VirtualFunction(const Card &card, Activity &activity, uint32_t number)
        : card_(card), activity_(activity), number_(number) {
        for (size_t engine = 0; engine < card.hardware().engines.size(); ++engine)
            meters_.push_back({{engine}, number});
    }

    bool isEnabled() override { return number_ <= enabledFunctions(card_); }

    zes_vf_exp2_capabilities_t capabilities() override {
        requireEnabled();
        const fs::path folder = card_.folders().device;
        const auto [domain, bus, device, function] =
            os::parsePciAddress(fs::read_symlink(folder / text("virtfn{}", number_ - 1)).filename());
        const fs::path quota = folder / text("sriov_admin/vf{}/profile/vram_quota", number_);
        // An integrated GPU has no memory to share out.
        const int64_t bytes = card_.hardware().isDiscrete() ? os::readNumber(quota) : 0;
        return {.address = {domain, bus, device, function},
                .vfDeviceMemSize = static_cast<uint64_t>(bytes),
                .vfID = number_};
    }

    std::vector<zes_vf_util_engine_exp2_t> activity() override {
        requireEnabled();
        std::vector<zes_vf_util_engine_exp2_t> engines;
        for (Activity::Meter &meter : meters_) {
            const auto [active, timestamp] = activity_.read(meter);
            engines.push_back({.vfEngineType = groupsOf(card_.hardware().engines[meter.engines[0]]).single,
                               .activeCounterValue = active,
                               .samplingCounterValue = timestamp});
        }
        return engines;
    }

private:
    void requireEnabled() {
        if (!isEnabled())
            fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "virtual function {} has been disabled", number_);
    }

    const Card &card_;
    Activity &activity_;
    uint32_t number_;
    std::vector<Activity::Meter> meters_;
};

} // namespace

Sensors<backend::EngineSensor> findEngines(Card &card, Activity &activity) {
    const Hardware &hardware = card.hardware();
    // The whole card's groups come first, as no tile sorts before any.
    std::map<std::pair<std::optional<uint32_t>, zes_engine_group_t>, std::vector<size_t>> groups;
    for (size_t position = 0; position < hardware.engines.size(); ++position) {
        const Engine &engine = hardware.engines[position];
        for (const zes_engine_group_t type : {ZES_ENGINE_GROUP_ALL, groupsOf(engine).all}) {
            groups[{std::nullopt, type}].push_back(position);
            if (hardware.tiles.size() > 1)
                groups[{engine.tile, type}].push_back(position);
        }
    }
    Sensors<backend::EngineSensor> sensors;
    const auto offer = [&](std::optional<uint32_t> tile, zes_engine_group_t type,
                           const std::vector<size_t> &engines) {
        sensors.push_back(std::make_unique<EngineGroup>(
            card, activity, hardware.onTile(tile, zes_engine_properties_t{.type = type}), engines));
    };
    for (const auto &[group, engines] : groups)
        offer(group.first, group.second, engines);
    for (size_t position = 0; position < hardware.engines.size(); ++position)
        offer(hardware.engines[position].tile, groupsOf(hardware.engines[position]).single, {position});
    return sensors;
}

Sensors<backend::VirtualFunction> findVirtualFunctions(Card &card, Activity &activity) {
    Sensors<backend::VirtualFunction> functions;
    const uint64_t possible =
        std::min<uint64_t>(os::probeNumber(card.folders().device / "sriov_totalvfs").value_or(0), UINT8_MAX);
    for (uint32_t number = 1; number <= possible; ++number)
        functions.push_back(std::make_unique<VirtualFunction>(card, activity, number));
    return functions;
}

} // namespace nadir::intel
