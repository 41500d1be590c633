#include "core/hierarchy.h"

#include "base/error.h"

#include <algorithm>
#include <array>
#include <set>

namespace nadir::core {
namespace {

using backend::Adapter;

std::vector<uint32_t> parsePath(std::string_view entry) {
    std::vector<uint32_t> path;
    for (size_t start = 0; start <= entry.size();) {
        const size_t end = std::min(entry.find('.', start), entry.size());
        const auto number = parseNumber<uint32_t>(entry.substr(start, end - start));
        if (!number)
            fail(ZE_RESULT_ERROR_UNINITIALIZED,
                 "ZE_AFFINITY_MASK: {} is not the number of a device, such as 1 or 0.1", quote(entry));
        path.push_back(*number);
        start = end + 1;
    }
    return path;
}

void collectLeaves(const Visible &device, std::vector<Visible> &leaves) {
    const std::vector<Visible> parts = device.parts();
    if (parts.empty())
        leaves.push_back(device);
    for (const Visible &part : parts)
        collectLeaves(part, leaves);
}

std::optional<Visible> applyMask(const Visible &device, const std::set<Adapter *> &chosen,
                                 bool loneStandsIn) {
    if (chosen.contains(device.adapter))
        return device;
    const std::vector<Visible> parts = device.parts();
    std::vector<Visible> left;
    std::vector<Adapter *> kept;
    bool whole = true;
    for (const Visible &part : parts) {
        std::optional<Visible> rest = applyMask(part, chosen, loneStandsIn);
        whole = whole && rest && rest->adapter == part.adapter && rest->someParts.empty();
        if (rest) {
            kept.push_back(rest->adapter);
            left.push_back(std::move(*rest));
        }
    }
    if (left.empty())
        return std::nullopt;
    if (whole)
        return device;
    if (left.size() == 1 && loneStandsIn)
        return left.front();
    return Visible{&device.adapter->narrowedTo(kept), device.card, std::move(left)};
}

} // namespace

std::vector<Visible> Visible::parts() const {
    std::vector<Visible> visible = someParts;
    if (visible.empty())
        for (Adapter *part : adapter->parts())
            visible.push_back({part, card});
    return visible;
}

Hierarchy::Hierarchy(const Settings &settings, std::span<backend::Backend *const> backends) {
    constexpr std::array<std::string_view, 3> modes{"composite", "flat", "combined"};
    if (!settings.deviceHierarchy.empty())
        mode_ = static_cast<Mode>(chooseSetting("ZE_FLAT_DEVICE_HIERARCHY", settings.deviceHierarchy, modes));
    byPciAddress_ = switchSetting("ZE_ENABLE_PCI_ID_DEVICE_ORDER", settings.pciOrder);
    if (settings.affinityMask != "default")
        for (const std::string_view entry : split(settings.affinityMask, ",; \t"))
            mask_.push_back({std::string(entry), parsePath(entry)});

    std::vector<std::string> complaints;
    for (const Entry &entry : mask_)
        if (std::ranges::none_of(backends, [&](auto *backend) { return find(entry, *backend) != nullptr; }))
            complaints.push_back(text("ZE_AFFINITY_MASK: there is no device {} in the {} hierarchy",
                                      quote(entry.text), modes[static_cast<size_t>(mode_)]));
    if (!mask_.empty() && complaints.size() == mask_.size())
        fail(ZE_RESULT_ERROR_UNINITIALIZED, "{}, and the mask leaves no other", complaints.front());
    for (const std::string &complaint : complaints)
        log(LogLevel::Warning, complaint);
}

std::vector<Adapter *> Hierarchy::inOrder(backend::Backend &backend) const {
    // Programs take the first device, so by default those that compute come first, and of them those with
    // memory of their own.
    const auto rank = [&](Adapter *adapter) -> std::array<uint32_t, 5> {
        try {
            const backend::Description &description = adapter->summary();
            const ze_pci_address_ext_t at = description.pci.value_or(ze_pci_ext_properties_t{}).address;
            const bool integrated = (description.device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0;
            const bool monitoredOnly = description.module.spirvVersionSupported == 0;
            const uint32_t kind = (monitoredOnly ? 2 : 0) + (integrated ? 1 : 0);
            return {byPciAddress_ ? 0 : kind, at.domain, at.bus, at.device, at.function};
        } catch (const Error &) {
            return {UINT32_MAX}; // Whoever uses that device is told why.
        }
    };
    std::vector<Adapter *> adapters = backend.adapters();
    if (adapters.size() > 1)
        std::ranges::sort(adapters, {}, rank);
    return adapters;
}

Adapter *Hierarchy::find(const Entry &entry, backend::Backend &backend) const {
    std::vector<Visible> level;
    for (Adapter *card : inOrder(backend)) {
        if (mode_ == Mode::Composite)
            level.push_back({card, card});
        else
            collectLeaves({card, card}, level);
    }
    Adapter *found = nullptr;
    for (const uint32_t number : entry.path) {
        if (number >= level.size())
            return nullptr;
        found = level[number].adapter;
        // A device without parts is its own part 0, so "0.0" works on every machine.
        std::vector<Visible> parts = level[number].parts();
        level = parts.empty() ? std::vector{level[number]} : std::move(parts);
    }
    return found;
}

std::vector<Visible> Hierarchy::roots(backend::Backend &backend) const {
    std::set<Adapter *> chosen;
    for (const Entry &entry : mask_)
        chosen.insert(find(entry, backend));
    std::vector<Visible> roots;
    for (Adapter *card : inOrder(backend)) {
        const Visible whole{card, card};
        const auto left = mask_.empty() ? whole : applyMask(whole, chosen, mode_ != Mode::Combined);
        if (left && mode_ == Mode::Flat)
            collectLeaves(*left, roots);
        else if (left)
            roots.push_back(*left);
    }
    return roots;
}

} // namespace nadir::core
