#include "drivers/oa_counters.h"

#include <cstring>
#include <numeric>

namespace nadir::emulator {
namespace {

using Placement = std::pair<unsigned, OaCounts::Which>;
using enum OaCounts::Which;

// Where each GPU's set ComputeBasic looks for them. Multiplexers are not modelled, so other sets get the
// same.
constexpr Placement aCounters[] = {{0, busyCycles}, {4, threads},   {7, instructions}, {9, floats},
                                   {14, messages},  {32, messages}, {35, barriers}};
constexpr Placement pecCounters[] = {
    {1, groups},   {4, instructions},  {5, floats},      {6, integers},    {7, messages},
    {11, threads}, {21, instructions}, {32, busyCycles}, {49, busyCycles}, {50, walkers}};

/// Battlemage's TestOa is the exception: it counts the cycles of eight cores, and of all cores together.
constexpr std::string_view testSetUuid = "9ec392a7-4c77-4253-a28a-85240821e82c";
constexpr unsigned coreCycleCounters[] = {3, 4, 5, 6, 21, 22, 23, 24};
constexpr unsigned allCoreCyclesCounter = 2;

/// Every counter starts this far before its wrap, at any width.
constexpr std::uint64_t headStart = 10;

} // namespace

OaCounts OaCounts::between(const OaCounts &first, const OaCounts &second, std::uint64_t ticks) {
    const double share =
        static_cast<double>(ticks - first.ticks) / static_cast<double>(second.ticks - first.ticks);
    OaCounts counts{ticks, first.values};
    for (size_t i = 0; i < counts.values.size(); ++i)
        counts.values[i] +=
            static_cast<std::uint64_t>(share * static_cast<double>(second.values[i] - first.values[i]));
    return counts;
}

OaCounters::OaCounters(Card &card, unsigned tile)
    : card_(card),
      tile_(tile),
      // An open stream keeps the GT awake.
      cyclesPerNs_(static_cast<double>(card.highestFrequency(card.mainGtOf(tile))) / 1e3),
      lastStamp_(card.timestamp()),
      ticks_(lastStamp_) {
    start_ = read();
}

void OaCounters::program(std::string_view uuid) {
    testsItself_ = uuid == testSetUuid;
}

OaCounts OaCounters::read() {
    const Counters &totals = card_.counters();
    const std::uint64_t stamp = card_.timestamp();
    ticks_ += (stamp - std::exchange(lastStamp_, stamp)) & ~std::uint64_t{0} >> (64 - card_.timestampBits());
    const eu::Activity &activity = card_.activity.at(tile_);
    const auto &executed = activity.instructions;
    OaCounts counts{ticks_ * card_.gpu().oaClockMultiple()};
    counts.values[cycles] = static_cast<std::uint64_t>(totals.elapsedNs * cyclesPerNs_);
    counts.values[busyCycles] =
        static_cast<std::uint64_t>(totals.gts.at(card_.mainGtOf(tile_)).busyNs * cyclesPerNs_);
    counts.values[walkers] = activity.walkers;
    counts.values[groups] = activity.groups;
    counts.values[threads] = activity.threads;
    counts.values[instructions] = std::reduce(executed.begin(), executed.end());
    counts.values[integers] = executed[eu::Activity::integer] + executed[eu::Activity::copy];
    counts.values[floats] = executed[eu::Activity::floating];
    counts.values[messages] = executed[eu::Activity::message];
    counts.values[barriers] = executed[eu::Activity::barrier];
    return counts;
}

std::string OaCounters::report(const OaCounts &counts, const OaFormat &format, std::uint32_t id,
                               std::uint32_t context) const {
    std::string bytes(format.bytes, '\0');
    const auto put = [&](size_t offset, std::uint64_t value, size_t size) {
        std::memcpy(&bytes[offset], &value, size);
    };
    const auto valueOf = [&](OaCounts::Which which) {
        return counts.values[which] - start_.values[which] - headStart;
    };
    const size_t word = format.wide ? 8 : 4;
    size_t offset = 0;
    for (const std::uint64_t value :
         {std::uint64_t{id}, counts.ticks, std::uint64_t{context}, valueOf(cycles)})
        put(std::exchange(offset, offset + word), value, word);
    if (format.body == OaFormat::Body::pec64 && testsItself_) {
        for (const unsigned index : coreCycleCounters)
            put(offset + size_t{8} * index, valueOf(cycles), 8);
        put(offset + size_t{8} * allCoreCyclesCounter, valueOf(cycles) * card_.gpu().subslices, 8);
    } else if (format.body == OaFormat::Body::pec64) {
        for (const auto &[index, which] : pecCounters)
            put(offset + size_t{8} * index, valueOf(which), 8);
    } else if (format.body != OaFormat::Body::other) {
        constexpr size_t upperBytes = 160;
        for (const auto &[index, which] : aCounters) {
            put(offset + size_t{4} * index, valueOf(which), 4);
            if (index < 32 && (format.body == OaFormat::Body::a32u40 || index >= 4))
                put(upperBytes + index, valueOf(which) >> 32, 1);
        }
    }
    return bytes;
}

} // namespace nadir::emulator
