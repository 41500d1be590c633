#include "devices/intel/linux/card.h"

#include "os_interface/linux/sysfs.h"

namespace nadir::intel {
namespace {

Folders findFolders(const fs::path &device) {
    const auto cards = os::listDirectory(device / "drm", "card");
    return {device, cards.empty() ? device / "drm/card" : cards.front()};
}

void describeMemory(Tile &tile, const fs::path &clock, uint32_t deviceId) {
    tile.memoryBus = findMemoryBus(deviceId, tile.memoryBytes);
    // Only HBM has this clock. A stack holds 16 GiB, is 1,024 bits wide, and transfers on both edges.
    if (const auto mhz = os::probeNumber(clock)) {
        constexpr uint64_t stackBytes = uint64_t{16} << 30;
        const auto stacks = static_cast<uint32_t>((tile.memoryBytes + stackBytes - 1) / stackBytes);
        tile.memoryClockMhz = static_cast<uint32_t>(*mhz);
        tile.memoryBus = {stacks * 1024, 2 * tile.memoryClockMhz};
    }
}

} // namespace

fs::path renumbered(const fs::path &path) {
    if (path.empty() || os::exists(path))
        return path;
    fs::path now;
    for (const fs::path &part : path) {
        const fs::path parent = std::exchange(now, now / part);
        const bool isHwmon = parent.filename() == "hwmon";
        if ((!isHwmon && parent.filename() != "drm") || os::exists(now))
            continue;
        // i915 has further chips, with names such as i915_gt0.
        for (const fs::path &other : os::listDirectory(parent, isHwmon ? "hwmon" : "card"))
            if (!isHwmon || os::probeText(other / "name").find('_') == std::string::npos)
                now = other;
    }
    return now;
}

Card::Card(const os::RenderNode &found)
    : folders_(findFolders(found.device)),
      kernel_(found.driver == "xe"           ? xeDriver()
              : hasPrelimInterface(folders_) ? prelimDriver()
                                             : i915Driver()),
      obstacle_(kernel_.findObstacle(folders_, findProduct(found.deviceId))),
      deviceId_(found.deviceId),
      node_(std::make_shared<os::DrmFile>(found.node)) {
    if (const fs::path file = folders_.device / "power/runtime_status"; os::exists(file))
        powerState_.emplace(file);
}

const Hardware &Card::hardware() const {
    return hardware_.get([&] {
        const Hardware known{.deviceId = deviceId_, .product = findProduct(deviceId_)};
        auto hardware = std::make_unique<Hardware>();
        try {
            ask([&](const os::DrmFile &node) { kernel_.queryHardware(node, folders_, *hardware = known); });
        } catch (const Error &) {
            // A wedged GPU answers nothing, yet it is the one that an administrator wants to see and reset.
            if (!kernel_.isWedged(*node()))
                throw;
            *hardware = known;
            hardware->revision = os::probeHex(folders_.device / "revision").value_or(0);
        }
        hardware->kernelDriverObstacle = obstacle_;
        for (const Gt &gt : hardware->gts) {
            if (gt.isMedia)
                continue;
            const GtFiles files = kernel_.filesOf(folders_, gt);
            Tile &tile = hardware->tiles[gt.tile];
            tile.maxClockMhz = static_cast<uint32_t>(os::probeNumber(files.hardwareMax).value_or(0));
            describeMemory(tile, files.memoryMax, deviceId_);
        }
        return hardware;
    });
}

std::vector<os::OpenFile> Card::findOpenFiles() const {
    std::vector<std::string> numbers;
    for (const fs::path &minor : os::listDirectory(folders_.device / "drm", ""))
        numbers.push_back(os::probeText(minor / "dev"));
    return os::findOpenFiles(numbers);
}

std::shared_ptr<const os::DrmFile> Card::node() const {
    const std::lock_guard lock(mutex_);
    if (node_)
        return node_;
    // The number may have changed, and the old one may be another card's.
    for (const os::RenderNode &found : os::findRenderNodes())
        if (found.device == folders_.device && found.deviceId == deviceId_)
            return node_ = std::make_shared<os::DrmFile>(found.node);
    fail(ZE_RESULT_ERROR_DEVICE_LOST, "the GPU at {} is gone", slot());
}

std::shared_ptr<const os::DrmFile> Card::use() {
    used_ = true;
    return node();
}

bool Card::onlyWatches(os::OpenFile file) const {
    const std::lock_guard lock(mutex_);
    return !used_ && node_ && static_cast<int>(file.descriptor) == node_->descriptor() &&
           static_cast<pid_t>(file.process) == getpid();
}

void Card::closeNode() const {
    const std::lock_guard lock(mutex_);
    node_.reset();
}

bool Card::isAsleep() {
    const os::Deadline now = os::Clock::now();
    if (now < awakeUntil_.load())
        return false;
    try {
        const std::string state = powerState_ ? powerState_->readText() : "";
        if (state == "suspended" || state == "suspending")
            return true;
        awakeUntil_ = now + std::chrono::milliseconds(1);
        return false;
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
