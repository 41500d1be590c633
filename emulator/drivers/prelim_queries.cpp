// The parameters and queries that Intel's out-of-tree i915 adds.
#include "drivers/prelim_interface.h"
#include "drivers/queries.h"

#include <ctime>

namespace nadir::emulator {
namespace {

using ListHeader = std::array<std::uint32_t, 4>;

Engine requireEngine(const Card &card, unsigned type, unsigned instance) {
    if (const std::optional<Engine> engine = card.findI915Engine(type, instance))
        return *engine;
    throw Errno{EINVAL};
}

std::string listRegions(const Card &card) {
    std::string reply = bytesOf(ListHeader{1 + card.gpu().tiles});
    for (unsigned region = 0; region <= card.gpu().tiles; ++region)
        reply += bytesOf(
            prelim::RegionInfo{.region = {region != 0, static_cast<std::uint16_t>(region ? region - 1 : 0)},
                               .bytes = card.totalBytes(region),
                               .freeBytes = card.totalBytes(region) - (region ? card.usedBytes(region) : 0)});
    return reply;
}

std::string listEngines(const Card &card) {
    constexpr std::uint64_t hasAllFields = 7ULL << 61;
    constexpr std::uint64_t blockCopy = 1ULL << 63, fillsPcie = 1ULL << 62, fillsLink = 1ULL << 61,
                            fillsMemory = 1ULL << 60, all = blockCopy | fillsPcie | fillsLink | fillsMemory;
    const std::vector<Engine> engines = card.i915Engines();
    std::string reply = bytesOf(ListHeader{static_cast<std::uint32_t>(engines.size())});
    for (const Engine &engine : engines) {
        prelim::EngineInfo info{
            .engine = {engine.type, static_cast<std::uint16_t>(card.i915Instance(engine))},
            .oaUnit = engine.type == compute || engine.type == render ? engine.gt : UINT32_MAX,
            .flags = hasAllFields,
            .logicalInstance = static_cast<std::uint16_t>(engine.instance)};
        if (engine.type == copy) {
            info.knownCapabilities = all;
            info.capabilities = !card.gpu().isPonteVecchio() ? blockCopy
                                : engine.instance == 0       ? all
                                                       : fillsPcie | (engine.instance >= 3 ? fillsLink : 0);
        }
        reply += bytesOf(info);
    }
    return reply;
}

std::string measureDistance(const Card &card, prelim::Distance query) {
    constexpr int acrossPcie = 10'000, acrossTiles = 1000;
    const bool local = query.region.memory_class == I915_MEMORY_CLASS_DEVICE;
    require(query.reserved == decltype(query.reserved){} &&
            query.region.memory_class <= I915_MEMORY_CLASS_DEVICE &&
            query.region.memory_instance < (local ? card.gpu().tiles : 1));
    const Engine engine = requireEngine(card, query.engine.engine_class, query.engine.engine_instance);
    query.distance = (local ? 0 : acrossPcie) + (engine.gt != query.region.memory_instance ? acrossTiles : 0);
    return bytesOf(query);
}

std::string readCycles(Card &card, prelim::Cycles query) {
    require(zero(query.flags, query.reserved));
    require(std::ranges::count(
                std::array{CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME, CLOCK_BOOTTIME, CLOCK_TAI},
                query.clock) != 0);
    requireEngine(card, query.engine.engine_class, query.engine.engine_instance);
    card.wake("ioctl QUERY");
    timespec now{};
    clock_gettime(query.clock, &now);
    query.cpuNs = now.tv_sec * std::nano::den + now.tv_nsec;
    // A virtual function cannot reach the register, and the kernel does not say so.
    query.cycles = card.binding()->isVirtualFunction ? 0 : card.timestamp();
    query.hz = timestampHz;
    return bytesOf(query);
}

template <class Query>
Query readQuery(const Caller &caller, const drm_i915_query_item &item) {
    require(static_cast<std::uint32_t>(item.length) >= sizeof(Query));
    return caller.read<Query>(item.data_ptr);
}

} // namespace

int prelimParameter(const Card &card, int which) {
    enum Parameter : std::uint8_t {
        mostEngines = 1,
        hasSvm = 4,
        oaHz,
        hasBind,
        hasPageFaults,
        hasPairs,
        hasChunks = 10
    };
    switch (which ^ prelim::mark) {
    case mostEngines:
        return 256;
    // The kernel has pairs of objects, which are not emulated.
    case hasPairs:
    case hasSvm:
        return 0;
    case oaHz:
        return static_cast<int>(timestampHz * card.gpu().oaClockMultiple());
    case hasBind:
    case hasChunks:
        return 1;
    case hasPageFaults:
        return card.gpu().hasPageFaults();
    default:
        throw Errno{EINVAL};
    }
}

std::string prelimReply(Client &client, const Caller &caller, const drm_i915_query_item &item,
                        size_t &clearedBytes) {
    enum Query : std::uint8_t {
        regions = 4,
        distance,
        configuration,
        geometry,
        computeSubslices,
        cycles,
        engines = 13
    };
    Card &card = client.card;
    const std::uint64_t query = item.query_id ^ prelim::mark;
    switch (query) {
    case regions:
    case engines:
        require(item.flags == 0);
        client.machine.reapClients(card);
        clearedBytes = sizeof(ListHeader);
        return query == regions ? listRegions(card) : listEngines(card);
    case distance:
        return item.length == 0 ? bytesOf(prelim::Distance{})
                                : measureDistance(card, readQuery<prelim::Distance>(caller, item));
    case configuration:
        return card.gpu().hardwareConfiguration();
    case geometry:
    case computeSubslices: {
        const Engine engine = requireEngine(card, item.flags & 0xff, item.flags >> 8 & 0xff);
        require(query == computeSubslices || engine.type == render);
        return i915Topology(card.gpu());
    }
    case cycles:
        return item.length == 0 ? bytesOf(prelim::Cycles{})
                                : readCycles(card, readQuery<prelim::Cycles>(caller, item));
    default:
        throw Errno{EINVAL};
    }
}

} // namespace nadir::emulator
