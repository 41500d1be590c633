#include "devices/intel/sysman/linux/clients.h"
#include "devices/intel/sysman/linux/domains.h"
#include "os_interface/linux/sysfs.h"

#include <list>
#include <set>

namespace nadir::intel {
namespace {

/// One time, in the folders of all the engines that a scheduler stands for. The first one speaks for them.
class Duration {
public:
    Duration(Card &card, const std::set<fs::path> &folders, SchedulerFiles::Setting setting)
        : unit_(setting.unit), factory_(card, *folders.begin() / ".defaults" / setting.name) {
        for (const fs::path &folder : folders)
            files_.emplace_back(card, folder / setting.name);
    }

    explicit operator bool() const { return static_cast<bool>(files_.front()); }

    uint64_t microseconds(bool asleep, bool factory = false) {
        Reading &file = factory ? factory_ : files_.front();
        if (!file)
            backend::failLacking(text("file {}", quote(file.path().native())));
        return static_cast<uint64_t>(file.get(asleep)) * unit_;
    }

    void planOff(std::vector<Change> &changes) {
        for (Reading &file : files_)
            changes.push_back({&file, 0});
    }

    /// To the nearest unit. xe has the bounds beside the file; i915 takes what fits in 32 bits of
    /// microseconds.
    void plan(uint64_t microseconds, const char *name, std::vector<Change> &changes) {
        for (Reading &file : files_) {
            const std::string path = file.path();
            const std::string stem = path.substr(0, path.rfind('_'));
            const uint64_t least = os::probeNumber(stem + "_min").value_or(1) * unit_;
            const uint64_t most = os::probeNumber(stem + "_max").value_or(UINT32_MAX / unit_) * unit_;
            if (microseconds < least || microseconds > most)
                fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is {} microseconds; it must be from {} to {}",
                     name, microseconds, least, most);
            changes.push_back({&file, static_cast<int64_t>((microseconds + unit_ / 2) / unit_)});
        }
    }

private:
    uint64_t unit_;
    Reading factory_;
    std::list<Reading> files_;
};

class EngineScheduler final : public backend::Scheduler {
public:
    EngineScheduler(Card &card, uint32_t tile, zes_engine_type_flags_t engines,
                    const std::set<fs::path> &folders, const SchedulerFiles &files)
        : card_(card),
          canTurnOff_(files.canTurnOff),
          timeslice_(card, folders, files.timeslice),
          preemption_(card, folders, files.preemption),
          watchdog_(card, folders, files.watchdog) {
        const uint32_t modes =
            1 << ZES_SCHED_MODE_TIMESLICE |
            (canTurnOff_ ? 1 << ZES_SCHED_MODE_TIMEOUT | 1 << ZES_SCHED_MODE_EXCLUSIVE : 0);
        properties_ = card.hardware().onTile(
            tile, zes_sched_properties_t{.canControl = 1, .engines = engines, .supportedModes = modes});
    }

    bool exists() const { return timeslice_ && preemption_ && watchdog_; }
    zes_sched_properties_t properties() const override { return properties_; }

    zes_sched_mode_t mode() override {
        const bool asleep = card_.isAsleep();
        if (timeslice_.microseconds(asleep) != 0)
            return ZES_SCHED_MODE_TIMESLICE;
        const bool watched = preemption_.microseconds(asleep) != 0 || watchdog_.microseconds(asleep) != 0;
        return watched ? ZES_SCHED_MODE_TIMEOUT : ZES_SCHED_MODE_EXCLUSIVE;
    }

    uint64_t watchdogMicroseconds(bool factory) override {
        const uint64_t time = watchdog_.microseconds(card_.isAsleep(), factory);
        return time != 0 ? time : ZES_SCHED_WATCHDOG_DISABLE;
    }

    zes_sched_timeslice_properties_t timeslice(bool factory) override {
        const bool asleep = card_.isAsleep();
        return {.interval = timeslice_.microseconds(asleep, factory),
                .yieldTimeout = preemption_.microseconds(asleep, factory)};
    }

    void useWatchdog(uint64_t microseconds) override {
        const auto turn = card_.takeSettersTurn();
        std::vector<Change> changes;
        if (microseconds == ZES_SCHED_WATCHDOG_DISABLE && canTurnOff_)
            watchdog_.planOff(changes);
        else
            watchdog_.plan(microseconds, "watchdogTimeout", changes);
        if (canTurnOff_)
            timeslice_.planOff(changes);
        apply(changes);
    }

    void useTimeslice(const zes_sched_timeslice_properties_t &wanted) override {
        const auto turn = card_.takeSettersTurn();
        std::vector<Change> changes;
        timeslice_.plan(wanted.interval, "interval", changes);
        preemption_.plan(wanted.yieldTimeout, "yieldTimeout", changes);
        apply(changes);
    }

    void useExclusive() override {
        if (!canTurnOff_)
            backend::failLacking("exclusive mode");
        const auto turn = card_.takeSettersTurn();
        std::vector<Change> changes;
        for (Duration *duration : {&timeslice_, &preemption_, &watchdog_})
            duration->planOff(changes);
        apply(changes);
    }

private:
    Card &card_;
    bool canTurnOff_;
    Duration timeslice_, preemption_, watchdog_;
    zes_sched_properties_t properties_{};
};

} // namespace

Sensors<backend::Scheduler> findSchedulers(Card &card) {
    std::map<std::pair<uint32_t, EngineClass>, std::set<fs::path>> classes;
    for (const Engine &engine : card.hardware().engines)
        classes[{engine.tile, engine.kind}].insert(card.kernel().schedulerFolder(card.folders(), engine));
    Sensors<backend::Scheduler> schedulers;
    for (const auto &[place, folders] : classes) {
        // Each of a tile's schedulers has a type of its own.
        const auto engines = place.second == EngineClass::VideoEnhance
                                 ? zes_engine_type_flags_t{ZES_ENGINE_TYPE_FLAG_OTHER}
                                 : engineTypeOf(place.second);
        auto scheduler = std::make_unique<EngineScheduler>(card, place.first, engines, folders,
                                                           card.kernel().schedulerFiles());
        if (scheduler->exists())
            schedulers.push_back(std::move(scheduler));
    }
    return schedulers;
}

} // namespace nadir::intel
