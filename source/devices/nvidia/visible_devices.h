#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nadir::nvidia {

/// Which of the GPUs a value of CUDA_VISIBLE_DEVICES leaves visible. `uuids` are as NVML writes them, and
/// `areOrdinalsKnown` says that CUDA numbers the GPUs in that order.
///
/// It reads lists of ordinals, and lists of UUIDs or their unique beginnings. For anything else it returns
/// nothing, and the caller asks CUDA: a guess could list a GPU that the user has hidden.
std::optional<std::vector<bool>>
applyVisibleDevices(std::string_view setting, std::span<const std::string> uuids, bool areOrdinalsKnown);

} // namespace nadir::nvidia
