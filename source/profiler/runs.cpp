#include "profiler/runs.h"

#include "base/text.h"
#include "profiler/driver.h"

namespace nadir::profiler {

void Timed::resetEvents() const {
    for (ze_event_handle_t own : {event, opening})
        if (own != nullptr)
            ze().Event.pfnHostReset(own);
}

uint32_t Runs::addTrack(ze_device_handle_t device, std::string_view kind) {
    const auto id = static_cast<uint32_t>(tracks_.size());
    tracks_.push_back({&clocks_.try_emplace(device, device).first->second});
    journal_.add({Record::Kind::Track, id}, {text("Device {}, {}", placeOf(device).number, kind)});
    return id;
}

ze_event_handle_t Runs::borrow(ze_context_handle_t context) {
    constexpr uint32_t poolSize = 256;
    Supply &supply = supplies_[context];
    if (!supply.free.empty()) {
        ze_event_handle_t event = supply.free.back();
        supply.free.pop_back();
        return event;
    }
    if (supply.all.size() == supply.pools.size() * poolSize) {
        const ze_event_pool_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE |
                                                 ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                        .count = poolSize};
        ze_event_pool_handle_t pool = nullptr;
        if (ze().EventPool.pfnCreate(context, &desc, 0, nullptr, &pool) != ZE_RESULT_SUCCESS)
            return nullptr;
        supply.pools.push_back(pool);
    }
    const ze_event_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                               .index = static_cast<uint32_t>(supply.all.size() % poolSize),
                               .signal = ZE_EVENT_SCOPE_FLAG_HOST};
    ze_event_handle_t event = nullptr;
    if (ze().Event.pfnCreate(supply.pools.back(), &desc, &event) != ZE_RESULT_SUCCESS)
        return nullptr;
    return supply.all.emplace_back(event);
}

void Runs::giveBack(const Timed &command) {
    const auto supply = supplies_.find(command.context);
    if (supply == supplies_.end())
        return;
    command.resetEvents();
    for (ze_event_handle_t own : {command.event, command.opening})
        if (own != nullptr)
            supply->second.free.push_back(own);
}

void Runs::expect(const Timed &command, uint32_t track, bool once) {
    settle(command.event);
    pending_[command.event] = {command, track, once, ++serial_};
    if (tracks_[track].waiting.empty())
        busy_.push_back(track);
    tracks_[track].waiting.emplace_back(command.event, serial_);
}

void Runs::watch(const Timed &command) {
    release(command.programs);
    watched_[command.programs] = command.event;
}

void Runs::readPrograms(Run &run) {
    if (ze_kernel_timestamp_result_t times{};
        ze().Event.pfnQueryKernelTimestamp(run.command.programs, &times) == ZE_RESULT_SUCCESS)
        run.programs = times.global;
}

void Runs::release(ze_event_handle_t programs) {
    if (const auto watched = watched_.extract(programs))
        if (const auto run = pending_.find(watched.mapped());
            run != pending_.end() && run->second.command.programs == programs)
            readPrograms(run->second);
}

void Runs::releaseAll() {
    while (!watched_.empty())
        release(watched_.begin()->first);
}

bool Runs::record(Run &run) {
    ze_kernel_timestamp_result_t times{};
    if (ze().Event.pfnQueryKernelTimestamp(run.command.event, &times) != ZE_RESULT_SUCCESS)
        return false;
    if (ze_kernel_timestamp_result_t before{}; run.command.opening != nullptr) {
        if (ze().Event.pfnQueryKernelTimestamp(run.command.opening, &before) != ZE_RESULT_SUCCESS)
            return false;
        times.global = {before.global.kernelEnd, times.global.kernelEnd};
        if (const auto watched = watched_.find(run.command.programs);
            watched != watched_.end() && watched->second == run.command.event) {
            readPrograms(run);
            watched_.erase(watched);
        }
        if (run.programs && run.programs->kernelStart >= times.global.kernelStart &&
            run.programs->kernelEnd <= times.global.kernelEnd)
            times.global = *run.programs;
    }
    const auto [start, duration] = tracks_[run.track].clock->convert(times.global);
    journal_.add({Record::Kind::Run, run.command.name, run.track, 0, start, duration});
    if (run.once)
        giveBack(run.command);
    return true;
}

void Runs::settle(ze_event_handle_t event) {
    auto found = pending_.extract(event);
    if (!found)
        return;
    Run &run = found.mapped();
    // The program may have seen its own event signalled, just before the barrier that follows.
    if (run.command.opening != nullptr && ze().Event.pfnQueryStatus(run.command.opening) == ZE_RESULT_SUCCESS)
        ze().Event.pfnHostSynchronize(event, 50'000'000);
    if (!record(run))
        journal_.add({Record::Kind::Untimed, run.command.name});
}

void Runs::collect() {
    std::erase_if(busy_, [&](uint32_t track) {
        auto &waiting = tracks_[track].waiting;
        for (; !waiting.empty(); waiting.pop_front()) {
            const auto run = pending_.find(waiting.front().first);
            if (run == pending_.end() || run->second.serial != waiting.front().second)
                continue;
            if (!record(run->second))
                return false;
            pending_.erase(run);
        }
        return true;
    });
}

void Runs::settleAll() {
    collect();
    while (!pending_.empty())
        settle(pending_.begin()->first);
}

void Runs::dropContext(ze_context_handle_t context) {
    releaseAll();
    collect();
    if (const auto known = supplies_.find(context); known != supplies_.end())
        for (auto *event : known->second.all)
            settle(event);
    const auto supply = supplies_.extract(context);
    if (!supply)
        return;
    for (auto *event : supply.mapped().all)
        ze().Event.pfnDestroy(event);
    for (auto *pool : supply.mapped().pools)
        ze().EventPool.pfnDestroy(pool);
}

} // namespace nadir::profiler
