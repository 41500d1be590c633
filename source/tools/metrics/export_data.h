// Raw data together with its group's definition, so that it decodes on any machine (docs/metrics.md).
#pragma once

#include "tools/metrics/raw_data.h"

namespace nadir::metrics {

struct Export {
    /// One for each part of the group's device.
    std::vector<backend::GroupDefinition> definitions;
    Bytes raw;
};

/// What comes before the raw data.
std::vector<std::byte> writeExportHead(const Export &contents);

/// `raw` of the result points into `data`. Throws with the cause unless `data` is whole. Neither the
/// definitions nor the raw data have been checked.
Export readExport(Bytes data);

} // namespace nadir::metrics
