#include "machine/machine.h"

#include "drivers/client.h"
#include "drivers/observation.h"
#include "drivers/pmu.h"
#include "machine/attributes.h"

#include <fmt/format.h>

#include <sys/sysmacros.h>

#include <algorithm>
#include <sstream>

namespace nadir::emulator {
namespace {

constexpr unsigned drmMajor = 226;

/// The emulator's alone, so that a GPU of the host stays out of sight.
constexpr std::array ownFolders{
    "/sys/class/drm",          "/sys/class/intel_pmt",      "/sys/class/hwmon",      "/sys/class/mei",
    "/sys/bus/pci/drivers/xe", "/sys/bus/pci/drivers/i915", "/sys/kernel/debug/dri", "/dev/dri"};
constexpr std::array sharedFolders{"/sys/bus/pci/devices",
                                   "/sys/bus/pci/drivers",
                                   "/sys/bus/event_source/devices",
                                   "/sys/dev/char",
                                   "/sys/class",
                                   "/sys/devices",
                                   "/sys/kernel",
                                   "/dev",
                                   "/run/udev"};

/// Whether the file goes when the driver is unbound. The PCI core keeps the rest.
bool belongsToDriver(const std::string &name) {
    constexpr std::array prefixes{"tile", "hwmon/", "intel_vsec", "xe.", "i915.",        "sriov_admin/",
                                  "lb_",  "vram_",  "auto_link_", "i2c", "survivability"};
    return !name.starts_with("device/") || std::ranges::any_of(prefixes, [&](const char *prefix) {
        return name.starts_with(std::string("device/") + prefix);
    });
}

std::string driverFolder(Card &card) {
    return fmt::format("/sys/bus/pci/drivers/{}", card.description().driverName());
}

void collectLinks(const Node &folder, std::vector<std::string> &links) {
    for (const auto &[name, child] : folder.children) {
        if (S_ISLNK(child->mode))
            links.push_back(child->path);
        collectLinks(*child, links);
    }
}

} // namespace

Machine::Machine(const std::vector<Description> &descriptions) {
    for (const char *folder : sharedFolders)
        tree.overlay(folder);
    for (const char *folder : ownFolders)
        tree.folder(folder);
    // Unless it finds this, libudev does not listen to udev's events.
    tree.file("/run/udev/control", "", 0600);
    addBusControls();
    for (const Description &description : descriptions)
        plug(cards.emplace_back(description, cards.size(), tree, clock));
}

void Machine::addBusControls() {
    for (const std::string driver : {"xe", "i915"}) {
        const auto named = [this, driver](std::string_view text) -> Card & {
            for (Card &card : cards)
                if (card.plugged && card.description().driverName() == driver &&
                    text.substr(0, text.find('\n')) == card.description().address.name())
                    return card;
            throw Errno{ENODEV};
        };
        const std::string folder = "/sys/bus/pci/drivers/" + driver;
        tree.file(folder + "/bind", "", 0200).store = [this, named](std::string_view text) {
            require(named(text).binding()->ended, EBUSY);
            ++named(text).resets;
            bind(named(text));
        };
        tree.file(folder + "/unbind", "", 0200).store = [this, named](std::string_view text) {
            require(!named(text).binding()->ended, ENODEV);
            unbind(named(text));
        };
    }
    tree.file("/sys/bus/pci/rescan", "", 0200).store = [this](std::string_view text) {
        if (parseOrRefuse(text))
            for (Card &card : cards)
                plug(card);
    };
}

void Machine::addFunction(const std::string &folder, const PciFunction &function) {
    for (const auto &[name, text] : filesOf(function))
        describePciFile(tree.file(fmt::format("{}/{}", folder, name), text));
    if (!function.driver.empty())
        tree.link(folder + "/driver", tree.folder("/sys/bus/pci/drivers/" + function.driver).path);
    tree.link(folder + "/subsystem", "/sys/bus/pci");
    tree.link("/sys/bus/pci/devices/" + nameOf(folder), folder);
}

void Machine::addToClass(const std::string &folder, const std::string &className) {
    tree.link(fmt::format("/sys/class/{}/{}", className, nameOf(folder)), folder);
    tree.link(folder + "/subsystem", "/sys/class/" + className);
    tree.link(folder + "/device", parentOf(parentOf(folder)));
    if (!tree.find(folder + "/uevent"))
        tree.file(folder + "/uevent", "");
}

void Machine::addCardFile(Card &card, const std::string &name, const std::string &path,
                          const std::string &text) {
    describeCardFile(*this, card, name, tree.file(path, text));
    for (const char *className : {"hwmon", "intel_pmt", "mei"}) {
        const std::string folder = parentOf(path);
        if (nameOf(parentOf(folder)) == className && !tree.find(folder + "/subsystem"))
            addToClass(folder, className);
    }
}

void Machine::plug(Card &card) {
    if (std::exchange(card.plugged, true))
        return;
    const Description &description = card.description();
    const std::string &folder = card.pciFolder();
    std::string above = folder.substr(0, folder.find('/', std::string_view("/sys/devices/").size()));
    tree.overlay(above);
    if (!tree.folder(above).overHost)
        tree.file(above + "/uevent", "");
    for (const PciFunction &bridge : bridgesAbove(description))
        addFunction(above += "/" + bridge.address.name(), bridge);
    if (!description.managementFiles.empty()) {
        above = parentOf(above);
        for (const PciFunction &function : managementFunctions(description))
            addFunction(above += "/" + function.address.name(), function);
        for (const auto &[name, text] : description.managementFiles)
            addCardFile(card, name, fmt::format("{}/{}", above, name), text);
    }
    for (const auto &[name, text] : description.files)
        if (!belongsToDriver(name))
            addCardFile(card, name, card.pathOf(name), text);
    tree.link(folder + "/subsystem", "/sys/bus/pci");
    tree.link("/sys/bus/pci/devices/" + nameOf(folder), folder);
    announce("add", folder, "pci");
    bind(card);
}

void Machine::bind(Card &card) {
    if (!card.binding()->ended)
        return;
    card.bind();
    const Description &description = card.description();
    for (const auto &[name, text] : description.files)
        if (belongsToDriver(name) || name == "device/uevent")
            addCardFile(card, name, card.pathOf(name), text);
    tree.link(card.pciFolder() + "/driver", driverFolder(card));
    tree.link(driverFolder(card) + "/" + description.address.name(), card.pciFolder());
    const std::string debugFolder = "/sys/kernel/debug/dri/" + description.address.name();
    tree.file(debugFolder + "/name",
              fmt::format("{0} dev={1} unique={1}\n", description.driverName(), description.address.name()),
              0400);
    // IGT idles the card through the first before each test, and chooses the kind of reset through the
    // second. Here nothing is cached, and there is one kind.
    if (!card.onXe())
        for (const char *name : {"/i915_gem_drop_caches", "/i915_params/reset"})
            tree.file(debugFolder + name, "", 0600).store = [](std::string_view text) {
                parseOrRefuse(text);
            };
    addPmuFiles(tree, card);
    addObservationFiles(tree, card);
    addNode(card, true);
    addNode(card, false);
    announce("bind", card.pciFolder(), "pci");
}

void Machine::addNode(Card &card, bool render) {
    const std::string name = render ? card.renderName() : card.primaryName();
    const unsigned minor = render ? 128 + card.index() : card.description().minor;
    const std::string address = card.description().address.name();
    const std::string folder = card.pciFolder() + "/drm/" + name;
    tree.file(folder + "/dev", fmt::format("{}:{}\n", drmMajor, minor));
    tree.file(folder + "/uevent",
              fmt::format("MAJOR={}\nMINOR={}\nDEVNAME=dri/{}\nDEVTYPE=drm_minor\n", drmMajor, minor, name));
    addToClass(folder, "drm");
    tree.link(fmt::format("/sys/dev/char/{}:{}", drmMajor, minor), folder);
    tree.link(fmt::format("/sys/kernel/debug/dri/{}", minor), "/sys/kernel/debug/dri/" + address);

    if (!container_ || (render && *container_ == card.index())) {
        Node &node = tree.folder("/dev/dri/" + name);
        node.mode = S_IFCHR | 0666;
        node.device = makedev(drmMajor, minor);
        node.open = [this, &card, render] { return openClient(*this, card, render); };
        if (!container_)
            tree.link(fmt::format("/dev/dri/by-path/pci-{}-{}", address, render ? "render" : "card"),
                      node.path);
    }
    announce("add", folder, "drm");
}

void Machine::unbind(Card &card) {
    if (card.binding()->ended)
        return;
    setVirtualFunctions(card, 0);
    card.counters();
    *card.binding() = {.ended = true};
    const std::string &folder = card.pciFolder();
    for (const std::string &name : {card.renderName(), card.primaryName()}) {
        announce("remove", fmt::format("{}/drm/{}", folder, name), "drm");
        tree.remove("/dev/dri/" + name);
    }
    for (const auto &[name, text] : card.description().files)
        if (name.starts_with("device/") && belongsToDriver(name))
            tree.remove(card.pathOf(name.substr(0, name.find('/', name.find('/') + 1))));
    tree.remove(folder + "/driver");
    tree.remove(driverFolder(card) + "/" + nameOf(folder));
    tree.remove("/sys/kernel/debug/dri/" + nameOf(folder));
    tree.remove("/sys/devices/" + card.pmuName());
    removeDevice(folder + "/drm");
    if (Node *uevent = tree.find(folder + "/uevent"); uevent && uevent->text.starts_with("DRIVER="))
        uevent->text.erase(0, uevent->text.find('\n') + 1);
    announce("unbind", folder, "pci");
}

void Machine::unplug(Card &card) {
    if (!std::exchange(card.plugged, false))
        return;
    unbind(card);
    announce("remove", card.pciFolder(), "pci");
    // The switch is part of the card, and the root port stays.
    const bool hasSwitch = bridgesAbove(card.description()).size() > 1;
    removeDevice(hasSwitch ? parentOf(parentOf(card.pciFolder())) : card.pciFolder());
}

void Machine::removeDevice(const std::string &folder) {
    tree.remove(folder);
    std::vector<std::string> links;
    collectLinks(tree.folder("/"), links);
    for (const std::string &link : links)
        if (!tree.find(link))
            tree.remove(link);
}

void Machine::wedge(Card &card) {
    card.counters();
    card.binding()->loads.clear();
    card.binding()->wedged = true;
    card.binding()->suspended = false;
    announce("change", card.cardFolder(), "drm", {"WEDGED=rebind,bus-reset"});
}

void Machine::setVirtualFunctions(Card &card, unsigned count) {
    Node *current = tree.find(card.pathOf("device/sriov_numvfs"));
    if (!current)
        return;
    const Description &description = card.description();
    const std::uint64_t total =
        std::min<std::uint64_t>(card.number("device/sriov_totalvfs").value_or(0), 255);
    for (unsigned number = 1; number <= total; ++number) {
        PciAddress address = description.address;
        address.device += number / 8;
        address.function = number % 8;
        const std::string folder = parentOf(card.pciFolder()) + "/" + address.name();
        const std::string administration = card.pathOf(fmt::format("device/sriov_admin/vf{}", number));
        if (Node *quota = tree.find(administration + "/profile/vram_quota")) {
            // The physical function keeps a share, and the kernel hands memory out in blocks of 2 MiB.
            const std::uint64_t mebibytes =
                number <= count ? description.gpu.vramMiB / (count + 1) / 2 * 2 : 0;
            quota->setText(fmt::format("{}\n", mebibytes << 20));
        }
        if (number <= count) {
            addFunction(folder,
                        {.address = address, .deviceId = description.deviceId, .classCode = 0x030000});
            tree.link(folder + "/physfn", card.pciFolder());
            tree.link(fmt::format("{}/virtfn{}", card.pciFolder(), number - 1), folder);
            if (tree.find(administration))
                tree.link(administration + "/device", folder);
            announce("add", folder, "pci");
        } else if (tree.find(folder)) {
            announce("remove", folder, "pci");
            removeDevice(folder);
        }
    }
    current->setText(fmt::format("{}\n", count));
    card.binding()->suspended = false;
}

void Machine::enterContainer(const Card &card) {
    container_ = card.index();
    tree.remove("/run/udev");
    tree.folder("/run/udev");
    for (const auto &[name, node] : std::map(tree.folder("/dev/dri").children))
        if (name != card.renderName())
            tree.remove("/dev/dri/" + name);
}

void Machine::reapClients(const Card &card) {
    const Binding &binding = *card.binding();
    if (!zero(binding.allocatedBytes) || !binding.loads.empty())
        files.reap();
}

Progress Machine::work() {
    constexpr std::int64_t reapEveryNs = 20'000'000;
    if (workers.empty())
        return Progress::idle;
    if (const std::int64_t now = nowNs(); now - reapedNs_ > reapEveryNs) {
        reapedNs_ = now;
        files.reap();
    }
    for (Card &card : cards)
        if (const std::optional<Hang> hang = card.binding()->hang;
            hang && hang->sinceNs && clock.now() - *hang->sinceNs >= hang->noticedAfterNs)
            resetEngines(card);
    Progress most = Progress::idle;
    std::erase_if(workers, [&](const std::shared_ptr<Worker> &worker) {
        const Progress progress = worker->work();
        most = std::max(most, progress);
        return progress == Progress::idle;
    });
    return most;
}

void Machine::resetEngines(Card &card) {
    card.binding()->hang.reset();
    ++card.binding()->engineResets;
    for (const std::shared_ptr<Worker> &worker : workers)
        worker->resetEngines(card);
}

void Machine::announce(const std::string &action, const std::string &folder, const std::string &subsystem,
                       std::vector<std::string> properties) {
    if (const Node *uevent = tree.find(folder + "/uevent")) {
        std::istringstream lines(uevent->text);
        for (std::string line; std::getline(lines, line);)
            properties.push_back(line);
    }
    const Uevent event{action, folder.substr(std::string_view("/sys").size()), subsystem,
                       std::move(properties), ++lastUevent_};
    for (const std::weak_ptr<UeventListener> &each : listeners)
        if (const auto listener = each.lock())
            listener->receive(event);
}

} // namespace nadir::emulator
