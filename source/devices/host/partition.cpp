#include "devices/host/partition.h"

#include "base/error.h"

#include <algorithm>

namespace nadir::host {
namespace {

using os::Place;
using Groups = std::vector<std::vector<Place>>;

constexpr unsigned mostLeaves = 1024;

Groups groupBy(const std::vector<Place> &places, unsigned Place::*shared) {
    Groups groups;
    for (const Place &place : places) {
        if (groups.empty() || groups.back().back().*shared != place.*shared)
            groups.emplace_back();
        groups.back().push_back(place);
    }
    return groups;
}

/// Cores stay whole while there are enough of them. Neighbours share a CPU where there are too few.
Groups cutInto(const std::vector<Place> &places, size_t count) {
    Groups units = groupBy(places, &Place::core);
    if (units.size() < count)
        units = groupBy(places, &Place::cpu);
    Groups groups(count);
    for (size_t i = 0; i < count; ++i) {
        const size_t first = i * units.size() / count;
        for (size_t unit = first; unit < std::max(first + 1, (i + 1) * units.size() / count); ++unit)
            groups[i].insert(groups[i].end(), units[unit].begin(), units[unit].end());
    }
    return groups;
}

void addParts(Partition &whole, Groups groups) {
    if (groups.size() < 2)
        return;
    double cpus = 0;
    for (const std::vector<Place> &group : groups)
        cpus += static_cast<double>(group.size());
    for (std::vector<Place> &group : groups) {
        const double share = whole.share * static_cast<double>(group.size()) / cpus;
        whole.parts.push_back(
            {std::move(group), share, text("{} {}/{}", whole.position, whole.parts.size(), groups.size())});
    }
}

void divideAsBuilt(Partition &whole) {
    addParts(whole, groupBy(whole.places, &Place::node));
    if (whole.parts.empty())
        addParts(whole, groupBy(whole.places, &Place::cache));
    for (Partition &part : whole.parts)
        divideAsBuilt(part);
}

void divideBy(Partition &whole, std::span<const unsigned> factors) {
    for (; !factors.empty() && whole.parts.empty(); factors = factors.subspan(1))
        addParts(whole, cutInto(whole.places, factors.front()));
    for (Partition &part : whole.parts)
        divideBy(part, factors);
}

} // namespace

std::vector<unsigned> Partition::cpus() const {
    std::vector<unsigned> numbers(places.size());
    std::ranges::transform(places, numbers.begin(), &Place::cpu);
    return numbers;
}

std::vector<unsigned> parsePartition(std::string_view setting) {
    if (setting == "0" || setting == "off" || setting == "none")
        return {1};
    std::vector<unsigned> factors;
    uint64_t leaves = 1;
    for (size_t start = 0; !setting.empty() && start <= setting.size();) {
        const size_t end = std::min(setting.find_first_of("x*,", start), setting.size());
        const unsigned factor = parseNumber<unsigned>(setting.substr(start, end - start)).value_or(0);
        leaves *= factor;
        if (leaves == 0 || leaves > mostLeaves)
            fail(ZE_RESULT_ERROR_UNINITIALIZED,
                 "NADIR_HOST_PARTITION: {} is not a shape such as 4 or 2x2, with 1 to {} parts in all",
                 quote(setting), mostLeaves);
        factors.push_back(factor);
        start = end + 1;
    }
    return factors;
}

Partition divide(std::vector<Place> places, std::span<const unsigned> factors) {
    Partition whole{std::move(places)};
    if (factors.empty())
        divideAsBuilt(whole);
    else
        divideBy(whole, factors);
    return whole;
}

} // namespace nadir::host
