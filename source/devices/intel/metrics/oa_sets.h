// Metric sets, from Mesa's XML files.
#pragma once

#include "devices/intel/metrics/oa_facts.h"

#include <filesystem>

namespace nadir::intel {

struct OaSet {
    /// Its reports are the hardware's, and its metrics are the file's.
    backend::GroupDefinition definition;
    OaRegisters registers;
};

/// Those whose conditions `constants` meet. A set that is not sound is left out with a warning. Throws with
/// the line and the cause if the file is not, or if that leaves no set.
std::vector<OaSet> readOaSets(const std::filesystem::path &file, const OaLayout &layout,
                              const OaConstants &constants);

} // namespace nadir::intel
