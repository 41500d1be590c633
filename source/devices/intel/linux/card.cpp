#include "devices/intel/linux/card.h"

#include "os_interface/linux/sysfs.h"

namespace nadir::intel {
namespace {

Folders findFolders(const fs::path &device) {
    const auto cards = os::listDirectory(device / "drm", "card");
    return {device, cards.empty() ? device / "drm/card" : cards.front()};
}

} // namespace

Card::Card(const os::RenderNode &found, const KernelDriver &kernel)
    : kernel_(kernel),
      nodePath_(found.node),
      folders_(findFolders(found.device)),
      hardware_{.deviceId = found.deviceId, .product = findProduct(found.deviceId)},
      node_(std::make_shared<os::DrmFile>(nodePath_)) {
    try {
        Hardware queried = hardware_;
        kernel_.queryHardware(*node_, folders_, queried);
        hardware_ = std::move(queried);
    } catch (const Error &) {
        // A wedged GPU answers nothing, yet it is the one that an administrator wants to see and reset.
        if (!kernel_.isWedged(*node_))
            throw;
        hardware_.revision = os::probeHex(folders_.device / "revision").value_or(0);
    }
    for (const Gt &gt : hardware_.gts)
        if (!gt.isMedia)
            hardware_.tiles[gt.tile].maxClockMhz =
                static_cast<uint32_t>(os::probeNumber(kernel_.filesOf(folders_, gt).hardwareMax).value_or(0));
    if (const fs::path file = folders_.device / "power/runtime_status"; os::exists(file))
        powerState_.emplace(file);
}

std::vector<fs::path> Card::nodePaths() const {
    std::vector<fs::path> paths{nodePath_};
    for (const fs::path &minor : os::listDirectory(folders_.device / "drm", ""))
        paths.push_back("/dev/dri" / minor.filename());
    return paths;
}

std::shared_ptr<const os::DrmFile> Card::node() {
    const std::lock_guard lock(mutex_);
    if (node_)
        return node_;
    // The number may have changed, and the old one may be another card's.
    for (const os::RenderNode &found : os::findRenderNodes())
        if (found.device == folders_.device && found.deviceId == hardware_.deviceId)
            return node_ = std::make_shared<os::DrmFile>(found.node);
    fail(ZE_RESULT_ERROR_DEVICE_LOST, "the GPU at {} is gone", slot());
}

void Card::closeNode() {
    const std::lock_guard lock(mutex_);
    node_.reset();
}

bool Card::isAsleep() {
    try {
        const std::string state = powerState_ ? powerState_->readText() : "";
        return state == "suspended" || state == "suspending";
    } catch (const Error &) {
        if (!os::exists(folders_.device))
            fail(ZE_RESULT_ERROR_DEVICE_LOST, "the GPU at {} is gone", slot());
        return false;
    }
}

bool Card::isWedged() {
    // The kernel keeps a wedged GPU awake.
    return !isAsleep() && ask([&](const os::DrmFile &node) { return kernel_.isWedged(node); });
}

} // namespace nadir::intel
