#include "devices/intel/sysman/linux/activity.h"

#include "os_interface/clock.h"

#include <algorithm>

namespace nadir::intel {
namespace {

/// A meter may be given another's sample that is no older than this. It never gets one twice.
constexpr uint64_t sampleLifeMicroseconds = 1000;

size_t countOfClass(const Hardware &hardware, EngineClass kind) {
    return static_cast<size_t>(std::ranges::count(hardware.engines, kind, &Engine::kind));
}

/// Clients count by class, so they can speak only for all the engines of a class together.
bool isWholeClasses(const Hardware &hardware, const std::vector<size_t> &engines) {
    return std::ranges::all_of(engines, [&](size_t engine) {
        const EngineClass kind = hardware.engines[engine].kind;
        const auto same =
            std::ranges::count(engines, kind, [&](size_t other) { return hardware.engines[other].kind; });
        return static_cast<size_t>(same) == countOfClass(hardware, kind);
    });
}

} // namespace

Activity::Pmu Activity::openPmu(uint32_t function) const {
    const Hardware &hardware = card_.hardware();
    Pmu pmu;
    pmu.counters.resize(hardware.engines.size());
    pmu.sample.seconds.resize(hardware.engines.size());
    for (size_t engine = 0; engine < hardware.engines.size(); ++engine) {
        try {
            const auto events = card_.kernel().pmuEvents(hardware.engines[engine], function);
            if (!events)
                fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                     "the kernel driver does not count a virtual function's activity");
            if (!pmu.group)
                pmu.group = std::make_unique<os::PmuGroup>(card_.kernel().pmuName(card_.folders(), hardware));
            const size_t active = pmu.group->add(events->active);
            pmu.counters[engine] = {active, events->total ? std::optional(pmu.group->add(*events->total))
                                                          : std::nullopt};
        } catch (const Error &error) {
            rethrowIfExhausted(error);
            pmu.refusalCode = error.code();
            pmu.refusal = error.what();
            if (!pmu.group || error.code() == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
                break;
        }
    }
    return pmu;
}

void Activity::samplePmu(Pmu &pmu) {
    const std::vector<uint64_t> raw = pmu.group->read();
    const uint64_t now = os::microsecondsNow();
    const double elapsed = static_cast<double>(now - pmu.sample.timestamp) / std::micro::den;
    for (size_t engine = 0; engine < pmu.counters.size() && !pmu.raw.empty(); ++engine) {
        const auto &counter = pmu.counters[engine];
        if (!counter)
            continue;
        // Modulo 2^64, a counter that wraps has risen by a little, and one that restarts by absurdly much.
        const auto rise = [&](size_t position) {
            const uint64_t difference = raw[position] - pmu.raw[position];
            return static_cast<double>(difference <= INT64_MAX ? difference : 0);
        };
        pmu.sample.seconds[engine] +=
            counter->total
                ? elapsed * std::min(1.0, rise(counter->active) / std::max(1.0, rise(*counter->total)))
                : rise(counter->active) / std::nano::den;
    }
    pmu.raw = raw;
    pmu.sample.number = ++samples_;
    pmu.sample.timestamp = now;
}

void Activity::sampleClients() {
    const auto byClass = clients_.busySeconds();
    clientSample_ = {++samples_, os::microsecondsNow(), {}};
    for (const Engine &engine : card_.hardware().engines)
        clientSample_.seconds.push_back(byClass[static_cast<size_t>(engine.kind)] /
                                        static_cast<double>(countOfClass(card_.hardware(), engine.kind)));
}

const Activity::Sample *Activity::sampleFor(const Meter &meter) {
    const uint64_t now = os::microsecondsNow();
    const auto isSpent = [&](const Sample &sample) {
        return sample.number <= meter.sampleNumber || now - sample.timestamp > sampleLifeMicroseconds;
    };
    auto found = pmus_.find(meter.function);
    const bool isDue = found == pmus_.end() || isSpent(found->second.sample);
    // A kernel driver that has been restarted has a new PMU.
    if (found == pmus_.end() || (isDue && !(found->second.group && found->second.group->isAlive()))) {
        if (card_.isAsleep())
            return nullptr;
        found = pmus_.insert_or_assign(meter.function, openPmu(meter.function)).first;
    }
    Pmu &pmu = found->second;
    if (std::ranges::all_of(meter.engines, [&](size_t engine) { return pmu.counters[engine].has_value(); })) {
        if (isDue)
            samplePmu(pmu);
        return &pmu.sample;
    }
    if (meter.function != 0 || !isWholeClasses(card_.hardware(), meter.engines))
        fail(pmu.refusalCode, "{}; without it, only the engines of a whole class can be read together",
             pmu.refusal);
    if (isSpent(clientSample_))
        sampleClients();
    return &clientSample_;
}

zes_engine_stats_t Activity::read(Meter &meter) {
    const std::lock_guard lock(mutex_);
    const Sample *sample = sampleFor(meter);
    if (sample != nullptr) {
        double seconds = 0;
        for (const size_t engine : meter.engines)
            seconds += sample->seconds[engine] / static_cast<double>(meter.engines.size());
        // A source that has been opened anew starts again from 0.
        if (std::exchange(meter.source, sample) == sample)
            meter.totalSeconds += std::max(0.0, seconds - meter.seconds);
        meter.seconds = seconds;
        meter.sampleNumber = sample->number;
    }
    meter.timestamp =
        std::max(meter.timestamp, sample != nullptr ? sample->timestamp : os::microsecondsNow());
    return {static_cast<uint64_t>(meter.totalSeconds * std::micro::den), meter.timestamp};
}

void Activity::close() {
    const std::lock_guard lock(mutex_);
    pmus_.clear();
}

} // namespace nadir::intel
