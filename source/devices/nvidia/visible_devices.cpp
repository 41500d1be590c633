#include "devices/nvidia/visible_devices.h"

#include "base/text.h"

#include <algorithm>

namespace nadir::nvidia {

std::optional<std::vector<bool>>
applyVisibleDevices(std::string_view setting, std::span<const std::string> uuids, bool areOrdinalsKnown) {
    std::vector<bool> visible(uuids.size());
    const bool isByUuid = setting.starts_with("GPU-");
    for (size_t start = 0; start < setting.size();) {
        const std::string_view entry = setting.substr(start, setting.find(',', start) - start);
        start += entry.size() + 1;
        size_t index = 0;
        if (isByUuid) {
            const auto isNamed = [&](const std::string &uuid) { return uuid.starts_with(entry); };
            if (entry.size() <= std::string_view("GPU-").size() || std::ranges::count_if(uuids, isNamed) != 1)
                return std::nullopt;
            index = std::ranges::find_if(uuids, isNamed) - uuids.begin();
        } else {
            const auto ordinal = parseNumber<int>(entry);
            if (!ordinal || std::to_string(*ordinal) != entry)
                return std::nullopt;
            // CUDA ignores everything from the first invalid ordinal on.
            if (*ordinal < 0 || static_cast<size_t>(*ordinal) >= uuids.size())
                break;
            if (!areOrdinalsKnown)
                return std::nullopt;
            index = *ordinal;
        }
        if (visible[index])
            return std::nullopt;
        visible[index] = true;
    }
    return visible;
}

} // namespace nadir::nvidia
