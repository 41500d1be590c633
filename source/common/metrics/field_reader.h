#pragma once

#include "backend/metric_definition.h"

#include <algorithm>
#include <cstring>

namespace nadir::backend {

/// Reads one field of any number of reports. The field must lie as Equations demands.
class FieldReader {
public:
    FieldReader(const ReportField &field, uint32_t reportBytes)
        : low_(field.offset, field.width, reportBytes),
          high_(field.highOffset, field.highWidth, reportBytes),
          highShift_(field.width % 64),
          mask_(lowBits(field.width + field.highWidth)) {}

    uint64_t in(const std::byte *report) const {
        return low_.in(report) | (high_.mask != 0 ? high_.in(report) << highShift_ : 0);
    }

    /// Of a counter that has wrapped once at most.
    uint64_t growth(uint64_t start, uint64_t end) const { return (end - start) & mask_; }

private:
    static uint64_t lowBits(uint32_t count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

    /// Some bits of the 8 bytes at `byte`.
    struct Bits {
        Bits(uint32_t offset, uint32_t width, uint32_t reportBytes)
            : byte(std::min(offset / 8, reportBytes - 8)),
              shift((offset - byte * 8) % 64),
              mask(lowBits(width)) {}

        uint64_t in(const std::byte *report) const {
            uint64_t word = 0;
            std::memcpy(&word, report + byte, sizeof word);
            return word >> shift & mask;
        }

        uint32_t byte;
        uint32_t shift;
        uint64_t mask;
    };

    Bits low_;
    Bits high_;
    uint32_t highShift_;
    uint64_t mask_;
};

} // namespace nadir::backend
