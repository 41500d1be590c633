#include "machine/attributes.h"

#include "machine/telemetry.h"

#include <fmt/format.h>

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

namespace nadir::emulator {
namespace {

/// The files whose show and store functions take a runtime PM reference.
bool wakesCard(const Card &card, const std::string &name) {
    if (matches(name, {"device/hwmon/*"}))
        return matches(nameOf(name), {"*_input", "*_max", "*_cap", "*_crit", "*_interval", "*_emergency"});
    // The PCI core resumes a card from D3cold to read its configuration space.
    if (matches(name, {"device/config", "device/current_link_*", "device/max_link_width"}))
        return card.gpu().discrete();
    if (card.onXe())
        return matches(name, {"*/gt?/freq0/act_freq", "*/gt?/freq0/cur_freq", "*/gt?/freq0/rp[ae]_freq",
                              "*/gt?/freq0/m[ia][nx]_freq", "*/throttle/*", "*/gtidle/*", "*/engines/*",
                              "device/lb_*", "device/auto_link_*", "device/reset"});
    return matches(name, {"*rc6*_residency_ms", "*/throttle_reason_*", "*/media_freq_factor",
                          "*/media_RP?_freq_mhz", "device/reset"});
}

/// Files outside any GT's folder speak for the first.
unsigned gtOf(const Card &card, const std::string &name) {
    const size_t folder = name.find("/gt");
    const unsigned gt = folder == std::string::npos ? 0 : name[folder + 3] - '0';
    return gt < card.gts().size() ? gt : 0;
}

void describeTelemetry(Machine &machine, Card &card, const std::string &name, Node &node) {
    const Description &description = card.description();
    const bool onCard = description.files.contains(name);
    const Files &files = onCard ? description.files : description.managementFiles;
    const std::string guidName = parentOf(name) + "/guid";
    const auto guidFile = files.find(guidName);
    const auto id =
        static_cast<std::uint32_t>(guidFile == files.end() ? 0 : parseNumber(guidFile->second).value_or(0));
    // Regions of the same layout belong to the tiles in turn.
    const auto earlier = std::count_if(files.begin(), guidFile, [&](const auto &file) {
        return file.first.ends_with("/guid") && parseNumber(file.second) == id;
    });
    const unsigned tile = earlier % card.gpu().tiles;

    node.mode = S_IFREG | 0440;
    node.binary = true;
    node.show = [&machine, &card, &node, id, tile, onCard](const Caller &) {
        // xe does not wake the card for telemetry.
        require(!(onCard && card.binding()->suspended), ENODATA);
        machine.reapClients(card);
        std::string region = node.text;
        advanceTelemetry(region, id, card, tile);
        return region;
    };
}

void describeCounter(Card &card, const std::string &name, Node &node) {
    const Files &files = card.description().files;
    const auto chip = files.find(parentOf(name) + "/name");
    if (name.ends_with("/energy1_input") && chip != files.end() && chip->second.starts_with("i915_gt")) {
        node.growth = [&card, gt = gtOf(card, "/" + chip->second.substr(std::string_view("i915_").size()))] {
            return std::llround(1e6 * card.counters().gts[gt].joules);
        };
    } else if (matches(name, {"*/energy?_input"}) && parseNumber(node.text) != 0) {
        const bool wholeCard = card.onXe() && name.ends_with("energy1_input");
        node.growth = [&card, wholeCard] {
            return std::llround(1e6 *
                                (wholeCard ? card.counters().cardJoules : card.counters().packageJoules));
        };
    } else if (matches(name, {"*/idle_residency_ms", "*/rc6_residency_ms"}) &&
               card.description().countsWhenIdle) {
        node.growth = [&card, gt = gtOf(card, name)] {
            const Counters &counters = card.counters();
            return std::llround((counters.elapsedNs - counters.gts[gt].awakeNs) / 1e6);
        };
    }
}

void describeState(Card &card, const std::string &name, Node &node) {
    const unsigned gt = gtOf(card, name);
    const auto whenBusy = [&](const std::function<std::string()> &text) {
        node.show = [&card, &node, gt, text](const Caller &) {
            return card.busyShare(gt) > 0 ? text() : node.text;
        };
    };
    const auto whenSuspended = [&](const char *text) {
        node.show = [&card, &node, text](const Caller &) {
            return card.binding()->suspended ? text : node.text;
        };
    };
    if (matches(name,
                {"*/act_freq", "*/cur_freq", "*_act_freq_mhz", "*_cur_freq_mhz", "*/punit_req_freq_mhz"}))
        whenBusy([&card, gt] { return fmt::format("{}\n", card.actualFrequency(gt)); });
    else if (name.ends_with("/idle_status"))
        whenBusy([] { return "gt-c0\n"; });
    else if (name == "device/power/runtime_status")
        whenSuspended("suspended\n");
    else if (name == "device/power_state")
        whenSuspended(card.gpu().discrete() ? "D3cold\n" : "D3hot\n");
}

} // namespace

std::uint64_t parseOrRefuse(std::string_view text, std::uint64_t maximum) {
    const std::optional<std::uint64_t> value = parseNumber(text);
    if (!value)
        throw Errno{EINVAL};
    require(*value <= maximum, ERANGE);
    return *value;
}

bool matches(const std::string &name, std::initializer_list<const char *> patterns) {
    return std::ranges::any_of(patterns,
                               [&](const char *pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

void describePciFile(Node &node) {
    if (nameOf(node.path) != "config")
        return;
    constexpr size_t publicHeaderSize = 64;
    node.binary = true;
    node.show = [&node](const Caller &caller) {
        return caller.privileged() ? node.text : node.text.substr(0, publicHeaderSize);
    };
}

void describeCardFile(Machine &machine, Card &card, const std::string &name, Node &node) {
    describePciFile(node);
    describeCounter(card, name, node);
    describeState(card, name, node);
    describeSetting(machine, card, name, node);
    if (matches(name, {"*intel_pmt/*/telem"}))
        describeTelemetry(machine, card, name, node);
    if (matches(name, {"device/lb_*", "device/auto_link_*", "error"}))
        node.mode = S_IFREG | 0400;
    if (wakesCard(card, name))
        node.onAccess = [&machine, &card, &node] {
            machine.reapClients(card);
            card.wake(node.path);
        };
}

} // namespace nadir::emulator
