// The format of raw metric data, which users keep in files (docs/metrics.md).
#pragma once

#include "backend/metric_definition.h"
#include "base/hash.h"

#include <span>

namespace nadir::metrics {

using Bytes = std::span<const std::byte>;

/// Reports that follow each other without a gap.
struct Run {
    Bytes reports;
    bool afterLoss = false;
};

/// For each sub-device, or for the one device, its runs in order.
using Sets = std::vector<std::vector<Run>>;

inline constexpr uint32_t maxSets = 4096;
/// Raw data is a header, an entry for each run, and the reports.
inline constexpr size_t rawHeaderBytes = 48;
inline constexpr size_t runEntryBytes = 24;

/// Returns how much of `to` it has filled. That must have room.
size_t writeRawData(std::span<std::byte> to, const backend::GroupDefinition &group, const Sets &sets);

/// Whether it is only zeros. Programs pass their whole buffer where a read has filled its start, or none of
/// it.
bool isPadding(Bytes bytes);

/// The runs of one or more results of writeRawData(), joined. They point into `raw`. Throws with the cause
/// unless it is whole, and is data of `group`.
Sets readRawData(Bytes raw, const backend::GroupDefinition &group);

} // namespace nadir::metrics
