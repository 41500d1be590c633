#include "machine/card.h"

#include "machine/pci.h"

#include <fmt/format.h>

#include <algorithm>

namespace nadir::emulator {
namespace {

constexpr double idleWatts = 10;
constexpr double wattsForFullLoad = 100;
constexpr double cardToPackagePower = 1.25;

bool ended(const Load &load) {
    return load.busy == 0 || (load.client && load.client->expired());
}

} // namespace

Card::Card(Description description, unsigned index, Tree &tree, const Clock &clock)
    : description_(std::move(description)), index_(index), tree_(tree), clock_(clock) {
    const std::vector<PciFunction> bridges = bridgesAbove(description_);
    pciFolder_ = fmt::format("/sys/devices/pci{:04x}:{:02x}", description_.address.domain,
                             bridges.empty() ? 0 : bridges.front().address.bus);
    for (const PciFunction &bridge : bridges)
        pciFolder_ += "/" + bridge.address.name();
    pciFolder_ += "/" + description_.address.name();
    for (unsigned tile = 0; tile < gpu().tiles; ++tile) {
        gts_.push_back({tile, false});
        if (gpu().mediaVersion)
            gts_.push_back({tile, true});
    }
}

std::string Card::cardFolder() const {
    return pciFolder_ + "/drm/" + primaryName();
}
std::string Card::primaryName() const {
    return fmt::format("card{}", description_.minor);
}
std::string Card::renderName() const {
    return fmt::format("renderD{}", 128 + index_);
}

std::string Card::pmuName() const {
    if (!onXe() && !gpu().discrete())
        return "i915";
    std::string name = fmt::format("{}_{}", description_.driverName(), description_.address.name());
    std::ranges::replace(name, ':', '_');
    return name;
}

std::string Card::pathOf(const std::string &name) const {
    constexpr std::string_view device = "device";
    return name.starts_with("device/") ? pciFolder_ + name.substr(device.size()) : cardFolder() + "/" + name;
}

std::optional<std::uint64_t> Card::number(const std::string &name) const {
    const Node *node = tree_.find(pathOf(name));
    return node ? parseNumber(node->text) : std::nullopt;
}

std::vector<Engine> Card::engines() const {
    std::vector<Engine> engines;
    for (unsigned gt = 0; gt < gts_.size(); ++gt)
        for (const EngineClass type : {render, copy, video, videoEnhance, compute}) {
            if (gpu().mediaVersion && gts_[gt].media != (type == video || type == videoEnhance))
                continue;
            std::uint64_t count = gpu().engines[type];
            // Upstream drivers give all compute slices to one engine. Only xe can be told otherwise.
            if (type == compute && !onPrelim())
                count = std::min(
                    count, number(fmt::format("device/tile{}/gt{}/ccs_mode", gts_[gt].tile, gt)).value_or(1));
            for (unsigned instance = 0; instance < count; ++instance)
                engines.push_back({type, instance, gt});
        }
    return engines;
}

std::vector<Engine> Card::i915Engines() const {
    std::vector<Engine> sorted = engines();
    std::ranges::sort(sorted, {},
                      [&](const Engine &engine) { return std::pair(engine.type, i915Instance(engine)); });
    return sorted;
}

std::optional<Engine> Card::findI915Engine(unsigned type, unsigned instance) const {
    for (const Engine &engine : engines())
        if (engine.type == type && i915Instance(engine) == instance)
            return engine;
    return std::nullopt;
}

bool Card::has(const Engine &engine) const {
    return std::ranges::count(engines(), engine) != 0;
}

std::string Card::engineName(const Engine &engine) {
    return fmt::format("{}{}", engineClassNames[engine.type], engine.instance);
}

void Card::bind() {
    binding_ = std::make_shared<Binding>();
    binding_->hasPeers = onXe() || onPrelim();
    binding_->mapsDmaBufsFromStart = onPrelim();
    counters_ = {.gts = std::vector<Counters::OfGt>(gts_.size())};
    countedUntil_ = clock_.now();
}

const Counters &Card::counters() {
    const std::int64_t now = clock_.now();
    const auto ns = static_cast<double>(now - std::exchange(countedUntil_, now));
    std::erase_if(binding_->loads, ended);
    std::map<Engine, double> demand;
    for (const Load &load : binding_->loads)
        demand[load.engine] += load.busy;
    for (const Load &load : binding_->loads) {
        // Loads that ask for more than the whole engine share it.
        const double busyNs = ns * load.busy / std::max(demand[load.engine], 1.0);
        counters_.engineBusyNs[{load.engine, load.function}] += busyNs;
        if (const auto client = load.client ? load.client->lock() : nullptr)
            client->busyNs[load.engine.type] += busyNs;
    }
    double busiest = 0;
    for (unsigned gt = 0; gt < counters_.gts.size(); ++gt) {
        const double share = busyShare(gt);
        const unsigned tile = gts_[gt].tile;
        Counters::OfGt &totals = counters_.gts[gt];
        totals.awakeNs += gt == mainGtOf(tile) && binding_->openStreams.at(tile) != 0 ? ns : ns * share;
        totals.joules += ns / 1e9 * (idleWatts + share * wattsForFullLoad) / static_cast<double>(gts_.size());
        if (share == 0)
            continue;
        busiest = std::max(busiest, share);
        totals.busyNs += ns * share;
        totals.actualMegacycles += ns / 1e9 * share * static_cast<double>(actualFrequency(gt));
        totals.requestedMegacycles += ns / 1e9 * share * static_cast<double>(requestedFrequency(gt));
    }
    const double joules =
        ns / 1e9 * ((description_.countsWhenIdle ? idleWatts : 0) + busiest * wattsForFullLoad);
    counters_.packageJoules += joules;
    counters_.cardJoules += joules * cardToPackagePower;
    counters_.elapsedNs += ns;
    return counters_;
}

void Card::setLoad(const Load &load) {
    counters();
    const auto owner = [](const Load &of) { return of.client ? of.client->lock() : nullptr; };
    std::erase_if(binding_->loads, [&](const Load &old) {
        return old.engine == load.engine && old.function == load.function && owner(old) == owner(load) &&
               old.source == load.source;
    });
    if (load.busy > 0) {
        binding_->loads.push_back(load);
        binding_->suspended = false;
    }
}

double Card::busyShare(unsigned gt) const {
    std::map<Engine, double> demand;
    double busiest = 0;
    for (const Load &load : binding_->loads)
        if (load.engine.gt == gt && !ended(load))
            busiest = std::max(busiest, demand[load.engine] += load.busy);
    return std::min(busiest, 1.0);
}

std::string Card::frequencyFile(unsigned gt, std::string_view which) const {
    return onXe() ? fmt::format("device/tile{}/gt{}/freq0/{}_freq", gts_.at(gt).tile, gt, which)
                  : fmt::format("gt/gt{}/rps_{}_freq_mhz", gt, which);
}

std::uint64_t Card::actualFrequency(unsigned gt) const {
    return number(frequencyFile(gt, busyShare(gt) > 0 ? "max" : "act")).value_or(0);
}

std::uint64_t Card::requestedFrequency(unsigned gt) const {
    return number(frequencyFile(gt, busyShare(gt) > 0 ? "max" : "cur")).value_or(0);
}

std::uint64_t Card::timestamp() const {
    const double elapsedNs = counters_.elapsedNs + static_cast<double>(clock_.now() - countedUntil_);
    const auto ticks = static_cast<std::uint64_t>(elapsedNs * timestampHz / 1e9);
    return (ticks + binding_->timestampOffset) & (~std::uint64_t{0} >> (64 - timestampBits()));
}

std::uint64_t Card::totalBytes(unsigned region) const {
    const std::uint64_t system = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * 4096;
    // Linux 6.12 gives xe half of it. Later kernels give all, so this is the stricter rule.
    return region == 0 ? (onXe() ? system / 2 : system) : gpu().vramMiB << 20;
}

std::uint64_t Card::usedBytes(unsigned region) const {
    constexpr std::uint64_t usedByKernel = std::uint64_t{32} << 20;
    return (region == 0 ? 0 : usedByKernel) + binding_->allocatedBytes.at(region);
}

void Card::wake(std::string_view cause) {
    constexpr std::uint64_t causesKept = 1000;
    if (binding_->suspended && ++wakeUps <= causesKept)
        wakeUpCauses += fmt::format("{}\n", cause);
}

bool Card::trySuspend() {
    counters();
    const Node *control = tree_.find(pathOf("device/power/control"));
    if (binding_->ended || binding_->powerHolders || !binding_->loads.empty() ||
        (binding_->wedged && onXe()) || number("device/sriov_numvfs").value_or(0) ||
        (control && control->text.starts_with("on")))
        return false;
    binding_->suspended = true;
    wakeUps = 0;
    wakeUpCauses.clear();
    return true;
}

} // namespace nadir::emulator
