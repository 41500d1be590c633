// What each GPU's OA unit writes, and what Mesa's metric sets call the GPU and its parts.
#pragma once

#include "devices/intel/hardware.h"
#include "devices/intel/metrics/observer.h"

namespace nadir::intel {

/// A write here makes the unit add a report, with the value as its context and no reason.
inline constexpr uint32_t oaTriggerRegister = 0xDB1C;

struct OaLayout {
    OaFormat format;
    /// Stored data depends on it.
    const char *name;
    uint32_t reportBytes;
    /// Neither crosses a word of 32 bits.
    backend::ReportField reason, context;
    /// The first is GPU_TIME.
    std::vector<backend::ReportField> counters;
    /// In this time no counter wraps twice.
    std::chrono::nanoseconds longestInterval;
};

const OaLayout &oaLayoutOf(uint32_t ipVersion);

/// Mesa's file for it is oa-NAME.xml. Empty where there is none.
std::string_view oaChipsetOf(const Hardware &hardware);

using OaConstants = decltype(backend::GroupDefinition::constants);
OaConstants oaConstantsOf(const Hardware &hardware, uint32_t tile, uint64_t ticksPerSecond);

} // namespace nadir::intel
