#pragma once

#include "devices/host/metrics/roster.h"

#include <exception>
#include <map>
#include <memory>

namespace nadir::host {

/// Keeps a meter on every thread of a device. Any thread may call it.
template <class Meter>
class Meters final : private Roster::Watcher {
public:
    using Open = std::function<std::unique_ptr<Meter>(os::ThreadId)>;
    /// Takes what a meter has measured. Calls never overlap, and each meter has a last one as its thread
    /// ends.
    using Drain = std::function<void(Meter &)>;

    Meters(const Rosters &rosters, Open open, Drain drain)
        : open_(std::move(open)), drain_(std::move(drain)) {
        watched_.reserve(rosters.size());
        for (Roster *roster : rosters) {
            roster->watch(*this);
            watched_.emplace_back(roster, Unwatch{this});
        }
        const std::lock_guard lock(mutex_);
        throwFailure();
    }

    void drainAll() noexcept {
        const std::lock_guard lock(mutex_);
        drainEach();
    }

    /// Drains them all, and returns `look()`, which no Drain overlaps. Once a thread has gone unmeasured it
    /// throws why, as the results would be wrong.
    template <class Look>
    auto read(Look look) {
        const std::lock_guard lock(mutex_);
        drainEach();
        throwFailure();
        return look();
    }

private:
    struct Unwatch {
        Roster::Watcher *watcher;
        void operator()(Roster *roster) const noexcept { roster->unwatch(*watcher); }
    };

    void entered(os::ThreadId thread) noexcept override {
        const std::lock_guard lock(mutex_);
        attempt([&] { meters_.emplace(thread, open_(thread)); });
    }

    void leaving(os::ThreadId thread) noexcept override {
        const std::lock_guard lock(mutex_);
        if (const auto entry = meters_.extract(thread))
            attempt([&] { drain_(*entry.mapped()); });
    }

    void drainEach() noexcept {
        for (const auto &entry : meters_)
            attempt([&] { drain_(*entry.second); });
    }

    template <class Step>
    void attempt(Step step) noexcept {
        try {
            if (!failure_)
                step();
        } catch (...) {
            failure_ = std::current_exception();
        }
    }

    void throwFailure() const {
        if (failure_)
            std::rethrow_exception(failure_);
    }

    const Open open_;
    const Drain drain_;
    std::mutex mutex_;
    std::map<os::ThreadId, std::unique_ptr<Meter>> meters_;
    std::exception_ptr failure_;
    /// Last, so that the rosters' calls end before anything else does.
    std::vector<std::unique_ptr<Roster, Unwatch>> watched_;
};

} // namespace nadir::host
