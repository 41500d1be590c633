// What metrics need of a kernel driver.
#pragma once

#include "backend/device.h"
#include "backend/metric_source.h"

#include <optional>

namespace nadir::intel {

enum class OaFormat : uint8_t { A32u40, A24u40, Pec64 };

/// What makes the OA unit count one metric set.
struct OaRegisters {
    /// As both kernel drivers take it.
    struct Write {
        uint32_t address;
        uint32_t value;
    };
    std::vector<Write> multiplexers, counters, flexible;
};

/// A stream that the kernel has open.
class ReportFile {
public:
    virtual ~ReportFile() = default;
    /// Hands over what is there, without waiting. The kernel holds the newest OA report back until another
    /// follows it.
    virtual void read(backend::ReportSink &sink) = 0;
};

/// Of one tile. Any thread may call anything, and failures are Errors that say what the user can do.
class Observer {
public:
    virtual ~Observer() = default;

    struct OaUnit {
        uint64_t ticksPerSecond;
        /// Whether a batch can make it write a report.
        bool takesTriggers;
        /// For a user without privilege.
        uint64_t mostReportsPerSecond;
    };
    virtual OaUnit findOaUnit() = 0;
    /// It reports every 2 << `exponent` ticks.
    virtual std::unique_ptr<ReportFile> openOa(const OaRegisters &registers, OaFormat format,
                                               uint32_t reportBytes, uint32_t exponent) = 0;

    struct StallUnit {
        uint64_t recordBytes;
        uint64_t bufferBytesPerCore;
        /// The choices for the cycles between samples, rising. Never empty.
        std::vector<uint64_t> cycles;
    };
    /// Empty if the GPU or the kernel has none.
    virtual std::optional<StallUnit> findStallUnit() = 0;
    virtual std::unique_ptr<ReportFile> openStalls(uint64_t cycles) = 0;

    virtual backend::Device::Clocks readClocks() = 0;
};

} // namespace nadir::intel
