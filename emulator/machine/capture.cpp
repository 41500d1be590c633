#include "machine/description.h"

#include "system/tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <utility>

namespace nadir::emulator {
namespace {

namespace fs = std::filesystem;

/// The value of a KEY=value line.
std::string property(const std::string &uevent, const std::string &key) {
    const std::string lines = "\n" + uevent;
    const size_t line = lines.find("\n" + key + "=");
    const size_t start = line + key.size() + 2;
    return line == std::string::npos ? "" : lines.substr(start, lines.find('\n', start) - start);
}

std::optional<unsigned> minorOf(const fs::path &folder) {
    const std::string name = folder.filename();
    const auto minor = name.starts_with("card") ? parseNumber(name.substr(4)) : std::nullopt;
    return minor && *minor < 64 ? std::optional(static_cast<unsigned>(*minor)) : std::nullopt;
}

Files readFiles(const fs::path &card) {
    Files files;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(card)) {
        const std::string name = entry.path().lexically_relative(card);
        // The links and the nodes' folders are rebuilt.
        if (entry.is_symlink() || !entry.is_regular_file() || name.starts_with("device/drm/"))
            continue;
        std::ifstream file(entry.path(), std::ios::binary);
        if (!file)
            throw std::runtime_error(fmt::format("cannot read {}", entry.path().string()));
        files[name].assign(std::istreambuf_iterator<char>(file), {});
    }
    return files;
}

bool hasFolder(const Files &files, const std::string &folder) {
    const auto next = files.lower_bound(folder + "/");
    return next != files.end() && next->first.starts_with(folder + "/");
}

/// The table's entry, or a plain GPU for an id that it lacks, with the tiles and GTs that the files show.
Gpu identify(const Description &card) {
    const Files &files = card.files;
    Gpu gpu = findGpu(card.deviceId).value_or(Gpu{.vramMiB = card.address.bus == 0 ? 0U : 8192U});
    if (card.driver == Driver::i915)
        gpu.tiles = 1;
    if (hasFolder(files, "device/tile0"))
        gpu.tiles = hasFolder(files, "device/tile1") ? 2 : 1;
    if (!gpu.mediaVersion && (hasFolder(files, "device/tile0/gt1") || hasFolder(files, "gt/gt1")))
        gpu.mediaVersion = 1300;
    if (const auto slices = files.find("device/tile0/gt0/num_cslices"); slices != files.end())
        gpu.engines[compute] = std::min<std::uint64_t>(parseNumber(slices->second).value_or(1), 4);
    else if (hasFolder(files, "device/tile0/gt0/engines/ccs"))
        gpu.engines[compute] = std::max(gpu.engines[compute], 1U);
    return gpu;
}

/// Nothing if another driver has the card.
std::optional<Description> readCard(const fs::path &folder, unsigned minor) {
    Description card{.minor = minor, .files = readFiles(folder)};
    const std::string source = (folder / "device/uevent").string();
    if (!card.files.contains("device/uevent"))
        throw std::runtime_error(source + " is missing; it names the card's driver, PCI id and address");
    // An editor, or git on Windows, may have changed the line ends. A PCI device's values hold no spaces.
    std::string &uevent = card.files["device/uevent"];
    std::istringstream lines(std::exchange(uevent, ""));
    for (std::string line; lines >> line;)
        uevent += line + "\n";

    const std::string driver = property(uevent, "DRIVER");
    if (driver != "xe" && driver != "i915")
        return std::nullopt;
    card.driver = driver == "xe" ? Driver::xe : Driver::i915;
    // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the widths leave no room for overflow.
    if (std::sscanf(property(uevent, "PCI_ID").c_str(), "8086:%4hx", &card.deviceId) != 1)
        throw std::runtime_error(source + " has no line like PCI_ID=8086:E20B");
    PciAddress &at = card.address;
    if (std::sscanf(property(uevent, "PCI_SLOT_NAME").c_str(), "%8x:%2x:%2x.%1x", &at.domain, &at.bus,
                    &at.device, &at.function) != 4)
        throw std::runtime_error(source + " has no line like PCI_SLOT_NAME=0000:03:00.0");
    // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
    if (const auto revision = card.files.find("device/revision"); revision != card.files.end())
        card.revision = parseNumber(revision->second).value_or(0);
    card.gpu = identify(card);
    return card;
}

void replaceAll(std::string &text, const std::string &from, const std::string &to) {
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
}

} // namespace

std::vector<Description> readCapture(const fs::path &folder) {
    if (!fs::is_directory(folder))
        throw std::runtime_error(fmt::format("{} is not a folder", folder.string()));
    std::vector<fs::path> candidates{fs::canonical(folder)};
    candidates.insert(candidates.end(), fs::directory_iterator(folder), {});
    std::vector<Description> cards;
    for (const fs::path &candidate : candidates)
        if (const auto minor = minorOf(candidate); minor && fs::is_directory(candidate))
            if (auto card = readCard(candidate, *minor))
                cards.push_back(std::move(*card));
    if (cards.empty())
        throw std::runtime_error(fmt::format(
            "{} has no cardN folder whose device/uevent says DRIVER=xe or DRIVER=i915", folder.string()));
    std::ranges::sort(cards, {}, &Description::address);
    if (const auto twin = std::ranges::adjacent_find(cards, {}, &Description::address); twin != cards.end())
        throw std::runtime_error(
            fmt::format("{} has two cards at {}", folder.string(), twin->address.name()));
    return cards;
}

void changeDeviceId(Description &card, std::uint16_t id) {
    for (auto &[name, text] : card.files) {
        if (name == "device/device")
            text = fmt::format("{:#06x}\n", id);
        if (name == "device/config" && text.size() >= 4)
            text.replace(2, 2, bytesOf(id));
        if (name == "device/uevent" || name == "device/modalias")
            for (const char *before : {"PCI_ID=8086:", "v00008086d0000"})
                replaceAll(text, fmt::format("{}{:04X}", before, card.deviceId),
                           fmt::format("{}{:04X}", before, id));
    }
    card.deviceId = id;
}

} // namespace nadir::emulator
