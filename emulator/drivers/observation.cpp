#include "drivers/observation.h"

#include "machine/attributes.h"

#include <regex>

namespace nadir::emulator {
namespace {

std::string paranoidFile(const Card &card) {
    return card.onXe() ? "/proc/sys/dev/xe/observation_paranoid" : "/proc/sys/dev/i915/perf_stream_paranoid";
}

struct RegisterRange {
    OaWrites::Kinds kind;
    std::uint32_t first, last;
    /// Of the graphics IP.
    unsigned fromVersion = 0, beforeVersion = ~0U;
};

constexpr RegisterRange oaRegisters[] = {
    {OaWrites::flexible, 0xe458, 0xe458},
    {OaWrites::flexible, 0xe45c, 0xe45c},
    {OaWrites::flexible, 0xe558, 0xe558},
    {OaWrites::flexible, 0xe55c, 0xe55c},
    {OaWrites::flexible, 0xe658, 0xe658},
    {OaWrites::flexible, 0xe65c, 0xe65c},
    {OaWrites::flexible, 0xe758, 0xe758},
    {OaWrites::counters, 0x2b2c, 0x2b2c},
    {OaWrites::counters, 0xd900, 0xd97c},
    {OaWrites::counters, 0xdc00, 0xdc48},
    {OaWrites::counters, 0xdd00, 0xdd48},
    {OaWrites::counters, 0x393000, 0x39307c, 1270},
    {OaWrites::counters, 0x393200, 0x39323c, 1270},
    {OaWrites::counters, 0x394200, 0x39423c, 2000},
    {OaWrites::counters, 0x394a00, 0x394a3c, 2000},
    {OaWrites::multiplexers, 0x0d00, 0x0d04, 0, 2000},
    {OaWrites::multiplexers, 0x0d0c, 0x0d2c, 0, 2000},
    {OaWrites::multiplexers, 0x20cc, 0x20cc, 0, 1270},
    {OaWrites::multiplexers, 0x9840, 0x9840, 0, 2000},
    {OaWrites::multiplexers, 0x9884, 0x9888, 0, 2000},
    {OaWrites::multiplexers, 0x38d100, 0x38d114, 1270, 2000},
    {OaWrites::multiplexers, 0x5194, 0x5194, 2000},
    {OaWrites::multiplexers, 0x8704, 0x8704, 2000},
    {OaWrites::multiplexers, 0xb01c, 0xb01c, 2000},
    {OaWrites::multiplexers, 0xb1bc, 0xb1bc, 2000},
    {OaWrites::multiplexers, 0xd0e0, 0xd0f4, 2000},
    {OaWrites::multiplexers, 0xe18c, 0xe18c, 2000},
    {OaWrites::multiplexers, 0xe590, 0xe590, 2000},
    {OaWrites::multiplexers, 0x13000, 0x137fc, 2000},
    {OaWrites::multiplexers, 0x145194, 0x145194, 2000},
    {OaWrites::multiplexers, 0x145340, 0x14537c, 2000},
};

bool mayProgram(const Gpu &gpu, OaWrites::Kinds kinds, std::uint32_t address) {
    return std::ranges::any_of(oaRegisters, [&](const RegisterRange &range) {
        return (kinds & range.kind) && address >= range.first && address <= range.last &&
               gpu.version >= range.fromVersion && gpu.version < range.beforeVersion;
    });
}

} // namespace

void addObservationFiles(Tree &tree, Card &card) {
    tree.folder(card.cardFolder() + "/metrics");
    if (tree.find(paranoidFile(card)))
        return;
    tree.overlay("/proc/sys/dev");
    const auto addSysctl = [&](const std::string &path, const char *text) {
        Node &node = tree.file(path, text, 0644);
        node.store = [&node](std::string_view given) {
            node.setText(fmt::format("{}\n", parseOrRefuse(given)));
        };
    };
    addSysctl(paranoidFile(card), "1\n");
    if (!card.onXe())
        addSysctl("/proc/sys/dev/i915/oa_max_sample_rate", "100000\n");
}

void requireObserver(const Client &client, const Caller &caller) {
    const Node *paranoid = client.machine.tree.find(paranoidFile(client.card));
    require(caller.privileged() || (paranoid && parseNumber(paranoid->text) == 0), EACCES);
}

std::uint64_t addOaConfiguration(Client &client, const Caller &caller, std::string_view uuid,
                                 std::initializer_list<OaWrites> lists) {
    static const std::regex uuidShape("[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}");
    require(std::ranges::any_of(lists, [](const OaWrites &list) { return list.address && list.count; }));
    require(std::regex_match(uuid.begin(), uuid.end(), uuidShape));
    for (const OaWrites &list : lists)
        for (const auto &[address, value] :
             caller.readArray<std::array<std::uint32_t, 2>>(list.address, list.count))
            require(mayProgram(client.card.gpu(), list.kinds, address));
    auto &known = client.binding->oaConfigurations;
    std::uint64_t id = client.card.onXe() ? 1 : 2;
    while (std::ranges::any_of(known, [&](const auto &each) { return each.second == id; }))
        ++id;
    require(known.emplace(uuid, id).second, EADDRINUSE);
    client.machine.tree.file(fmt::format("{}/metrics/{}/id", client.card.cardFolder(), uuid),
                             fmt::format("{}\n", id));
    return id;
}

void removeOaConfiguration(Client &client, std::uint64_t id) {
    auto &known = client.binding->oaConfigurations;
    const auto found = std::ranges::find_if(known, [&](const auto &each) { return each.second == id; });
    require(found != known.end(), ENOENT);
    client.machine.tree.remove(fmt::format("{}/metrics/{}", client.card.cardFolder(), found->first));
    known.erase(found);
}

} // namespace nadir::emulator
