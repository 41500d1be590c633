// What a tile's OA unit counts, and the reports that hold it.
#pragma once

#include "machine/card.h"

namespace nadir::emulator {

struct OaFormat {
    enum class Body : std::uint8_t {
        /// The counters are zeros.
        other,
        a32u40,
        a24u40,
        pec64,
    };

    size_t bytes = 0;
    /// The header's four words have 64 bits.
    bool wide = false;
    Body body = Body::other;
};

struct OaCounts {
    enum Which : std::uint8_t {
        cycles,
        busyCycles,
        walkers,
        groups,
        threads,
        instructions,
        integers,
        floats,
        messages,
        barriers,
    };

    /// What they were at a moment between two readings.
    static OaCounts between(const OaCounts &first, const OaCounts &second, std::uint64_t ticks);

    /// Of the unit's clock, which is never cut to fewer bits here.
    std::uint64_t ticks = 0;
    std::array<std::uint64_t, barriers + 1> values{};
};

class OaCounters {
public:
    OaCounters(Card &card, unsigned tile);

    /// Where counts go in reports from now on.
    void program(std::string_view uuid);
    OaCounts read();
    std::string report(const OaCounts &counts, const OaFormat &format, std::uint32_t id,
                       std::uint32_t context) const;

private:
    Card &card_;
    unsigned tile_;
    double cyclesPerNs_;
    bool testsItself_ = false;
    OaCounts start_;
    std::uint64_t lastStamp_;
    std::uint64_t ticks_;
};

} // namespace nadir::emulator
