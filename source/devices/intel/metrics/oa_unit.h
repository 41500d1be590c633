#pragma once

#include "devices/intel/metrics/oa_facts.h"
#include "devices/intel/metrics/sources.h"

namespace nadir::intel {

/// A tile's OA unit. It lives as long as the process, and any thread may use it.
struct OaUnit {
    std::chrono::nanoseconds periodOf(uint32_t exponent) const {
        return std::chrono::nanoseconds((uint64_t{2} << exponent) * std::nano::den / facts.ticksPerSecond);
    }

    /// That of the possible period that is nearest.
    uint32_t exponentFor(std::chrono::nanoseconds period) const {
        const auto shortest = std::chrono::nanoseconds(std::nano::den / facts.mostReportsPerSecond);
        // A period must fit the 32 bits of a streamer's descriptor.
        const auto longest = std::min(layout.longestInterval, std::chrono::nanoseconds(UINT32_MAX));
        uint32_t exponent = 0;
        while (periodOf(exponent) < shortest ||
               (periodOf(exponent) * 3 / 2 < period && periodOf(exponent + 1) <= longest))
            ++exponent;
        return exponent;
    }

    std::unique_ptr<ReportFile> open(const OaRegisters &registers, uint32_t exponent) const {
        return subject.observer->openOa(registers, layout.format, layout.reportBytes, exponent);
    }

    /// Its clock is that of the engines, on some GPUs at a multiple of their rate.
    backend::MetricSource::Clocks readClocks() const {
        const auto [host, ticks] = subject.observer->readClocks();
        const uint64_t multiple = facts.ticksPerSecond / std::max(1U, subject.hardware.timestampHz);
        return {host, ticks, ticks * multiple & UINT64_MAX >> (64 - layout.counters.front().width)};
    }

    /// For two timestamps that are less than a minute apart.
    static bool isBefore(uint64_t a, uint64_t b) { return static_cast<int32_t>(a - b) < 0; }

    const Subject &subject;
    const OaLayout &layout;
    const Observer::OaUnit facts;
};

/// The group for streamers has the hardware's reports, and says which has a marker.
backend::GroupDefinition defineOaStream(backend::GroupDefinition set, const OaUnit &unit);
std::unique_ptr<backend::MetricStream> openOaStream(const OaUnit &unit, const OaRegisters &registers,
                                                    std::chrono::nanoseconds period);

} // namespace nadir::intel
