#pragma once

#include "cli/profile/summary.h"
#include "cli/profile/timeline.h"

#include <filesystem>

namespace nadir::cli {

/// Reads the file that each process has left in `folder`, in constant memory. `timeline` may be null.
Summary readJournals(const std::filesystem::path &folder, Timeline *timeline);

} // namespace nadir::cli
