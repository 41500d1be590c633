#include "devices/intel/sysman/linux/hwmon.h"

#include "os_interface/linux/sysfs.h"

#include <set>

namespace nadir::intel {

std::vector<HwmonChannel> findHwmonChannels(const Card &card, const std::string &kind) {
    std::vector<HwmonChannel> channels;
    for (const fs::path &folder : os::listDirectory(card.folders().device / "hwmon", "hwmon")) {
        if (const std::string chip = os::probeText(folder / "name"); chip != "i915" && chip != "xe")
            continue;
        std::set<uint32_t> numbers;
        for (const fs::path &file : os::listDirectory(folder, kind)) {
            const std::string name = file.filename();
            if (const auto number =
                    parseNumber<uint32_t>(name.substr(kind.size(), name.find('_') - kind.size())))
                numbers.insert(*number);
        }
        for (const uint32_t number : numbers) {
            HwmonChannel &channel = channels.emplace_back(HwmonChannel{folder, kind, number, ""});
            channel.label = os::probeText(channel.file("label"));
        }
    }
    return channels;
}

fs::path findTileEnergy(const Card &card, uint32_t tile) {
    for (const fs::path &folder : os::listDirectory(card.folders().device / "hwmon", "hwmon"))
        if (os::probeText(folder / "name") == text("i915_gt{}", tile))
            return folder / "energy1_input";
    return {};
}

} // namespace nadir::intel
