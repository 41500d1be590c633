#include "devices/intel/products.h"

#include "base/text.h"

#include <algorithm>
#include <array>

namespace nadir::intel {
namespace {

// clang-format off
struct Family {
    Product product;
    /// Zeros follow the last.
    std::array<uint16_t, 28> ids;
};

constexpr auto families = std::to_array<Family>({
    // Tiger Lake
    {{&xeLp, ipVersion(12, 0)}, {0x9A40, 0x9A49, 0x9A59, 0x9A60, 0x9A68, 0x9A70, 0x9A78, 0x9AC0, 0x9AC9, 0x9AD9, 0x9AF8}},
    // Rocket Lake
    {{&xeLp, ipVersion(12, 1)}, {0x4C80, 0x4C8A, 0x4C8B, 0x4C8C, 0x4C90, 0x4C9A}},
    // Alder Lake S, Raptor Lake S
    {{&xeLp, ipVersion(12, 2)}, {0x4680, 0x4682, 0x4688, 0x468A, 0x468B, 0x4690, 0x4692, 0x4693,
                                 0xA780, 0xA781, 0xA782, 0xA783, 0xA788, 0xA789, 0xA78A, 0xA78B}},
    // Alder Lake P, Raptor Lake P and U
    {{&xeLp, ipVersion(12, 3)}, {0x4626, 0x4628, 0x462A, 0x46A0, 0x46A1, 0x46A2, 0x46A3, 0x46A6, 0x46A8, 0x46AA,
                                 0x46B0, 0x46B1, 0x46B2, 0x46B3, 0x46C0, 0x46C1, 0x46C2, 0x46C3, 0xA720, 0xA721,
                                 0xA7A0, 0xA7A1, 0xA7A8, 0xA7A9, 0xA7AA, 0xA7AB, 0xA7AC, 0xA7AD}},
    // Alder Lake N
    {{&xeLp, ipVersion(12, 4)}, {0x46D0, 0x46D1, 0x46D2, 0x46D3, 0x46D4}},
    // DG1
    {{&xeLpDiscrete, ipVersion(12, 10), ZES_MEM_TYPE_LPDDR4}, {0x4905, 0x4906, 0x4907, 0x4908, 0x4909}},
    // Alchemist and Flex: G10, G11, G12
    {{&xeHpg, ipVersion(12, 55, 8), ZES_MEM_TYPE_GDDR6},
     {0x5690, 0x5691, 0x5692, 0x56A0, 0x56A1, 0x56A2, 0x56BE, 0x56BF, 0x56C0, 0x56C2}},
    {{&xeHpg, ipVersion(12, 56, 5), ZES_MEM_TYPE_GDDR6},
     {0x5693, 0x5694, 0x5695, 0x56A5, 0x56A6, 0x56B0, 0x56B1, 0x56BA, 0x56BB, 0x56BC, 0x56BD, 0x56C1}},
    {{&xeHpg, ipVersion(12, 57), ZES_MEM_TYPE_GDDR6}, {0x5696, 0x5697, 0x56A3, 0x56A4, 0x56B2, 0x56B3}},
    // Data Center Max
    {{&xeHpc, ipVersion(12, 60, 7), ZES_MEM_TYPE_HBM},
     {0x0B69, 0x0B6E, 0x0BD5, 0x0BD6, 0x0BD7, 0x0BD8, 0x0BD9, 0x0BDA, 0x0BDB, 0x0BE0, 0x0BE1, 0x0BE5}},
    {{&xeHpc, ipVersion(12, 61, 7), ZES_MEM_TYPE_HBM}, {0x0BD4}},
    // Meteor Lake U with Arrow Lake U and S; Meteor Lake H; Arrow Lake H
    {{&xeLpg, ipVersion(12, 70, 4)}, {0x7D40, 0x7D41, 0x7D45, 0x7D60, 0x7D67, 0xB640}},
    {{&xeLpg, ipVersion(12, 71, 4)}, {0x7D55, 0x7DD5}},
    {{&xeLpg, ipVersion(12, 74, 4)}, {0x7D51, 0x7DD1}},
    // Battlemage: G21, G31
    {{&xe2, ipVersion(20, 1), ZES_MEM_TYPE_GDDR6}, {0xE202, 0xE209, 0xE20B, 0xE20C, 0xE20D, 0xE210, 0xE211, 0xE212, 0xE216}},
    {{&xe2, ipVersion(20, 2), ZES_MEM_TYPE_GDDR6}, {0xE220, 0xE221, 0xE222, 0xE223}},
    // Lunar Lake
    {{&xe2, ipVersion(20, 4, 4)}, {0x6420, 0x64A0, 0x64B0}},
    // Panther Lake H and U; Wildcat Lake
    {{&xe3, ipVersion(30, 0, 4)}, {0xB080, 0xB081, 0xB082, 0xB083, 0xB084, 0xB085, 0xB086, 0xB087, 0xB08F}},
    {{&xe3, ipVersion(30, 1)}, {0xB090, 0xB0A0, 0xB0B0}},
    {{&xe3, ipVersion(30, 3, 1)}, {0xFD80, 0xFD81}},
});

constexpr auto names = std::to_array<std::pair<uint16_t, const char *>>({
    {0x0BD5, "Data Center GPU Max 1550"}, {0x0BD6, "Data Center GPU Max 1550"}, {0x0BDA, "Data Center GPU Max 1100"},
    {0x56C0, "Data Center GPU Flex 170"}, {0x56C1, "Data Center GPU Flex 140"},
    {0x56A0, "Arc(TM) A770 Graphics"}, {0x56A1, "Arc(TM) A750 Graphics"}, {0x56A2, "Arc(TM) A580 Graphics"},
    {0x56A5, "Arc(TM) A380 Graphics"}, {0x56A6, "Arc(TM) A310 Graphics"},
    {0xE20B, "Arc(TM) B580 Graphics"}, {0xE20C, "Arc(TM) B570 Graphics"},
    {0xE211, "Arc(TM) Pro B60 Graphics"}, {0xE212, "Arc(TM) Pro B50 Graphics"},
    {0x9A40, "Iris(R) Xe Graphics"}, {0x9A49, "Iris(R) Xe Graphics"}, {0x46A6, "Iris(R) Xe Graphics"},
    {0x46A8, "Iris(R) Xe Graphics"}, {0xA7A0, "Iris(R) Xe Graphics"}, {0xA7A1, "Iris(R) Xe Graphics"},
    {0x7D55, "Arc(TM) Graphics"}, {0x64A0, "Arc(TM) Graphics"},
});

struct SoldMemory {
    uint16_t id;
    /// Where one id is sold with several memories, the first row that the card's size exceeds is its own.
    uint64_t overGibibytes;
    MemoryBus bus;
};

constexpr auto soldMemories = std::to_array<SoldMemory>({
    {0x56C0, 0, {256, 18'000}}, {0x56C1, 0, {96, 14'000}},
    {0x56A0, 8, {256, 17'500}}, {0x56A0, 0, {256, 16'000}}, {0x56A1, 0, {256, 16'000}}, {0x56A2, 0, {256, 16'000}},
    {0x56A5, 0, {96, 15'500}}, {0x56A6, 0, {64, 15'500}},
    {0xE20B, 0, {192, 19'000}}, {0xE20C, 0, {160, 19'000}}, {0xE211, 0, {192, 19'000}}, {0xE212, 0, {128, 14'000}},
});

constexpr auto soldCores = std::to_array<std::pair<uint16_t, uint32_t>>({
    {0x56C0, 32}, {0x56C1, 8}, {0x56A0, 32}, {0x56A1, 28}, {0x56A2, 24}, {0x56A5, 8}, {0x56A6, 6},
    {0xE20B, 20}, {0xE20C, 18}, {0xE211, 20}, {0xE212, 16},
});
// clang-format on

} // namespace

MemoryBus findMemoryBus(uint32_t deviceId, uint64_t memoryBytes) {
    for (const SoldMemory &sold : soldMemories)
        if (sold.id == deviceId && memoryBytes > sold.overGibibytes << 30)
            return sold.bus;
    return {};
}

uint32_t findCoreCount(uint32_t deviceId) {
    for (const auto &[id, cores] : soldCores)
        if (id == deviceId)
            return cores;
    return 0;
}

void Product::setIpVersion(uint32_t reported) {
    ipVersion = reported;
    if (std::ranges::none_of(families, [&](const Family &family) {
            const Product &known = family.product;
            return known.generation == generation && known.memory == memory &&
                   known.ipVersion >> 14 == reported >> 14;
        }))
        generation = nullptr;
}

Product findProduct(uint32_t deviceId) {
    for (const Family &family : families)
        if (deviceId != 0 && std::ranges::count(family.ids, deviceId) != 0)
            return family.product;
    return {};
}

std::string productName(uint32_t deviceId) {
    for (const auto &[id, name] : names)
        if (id == deviceId)
            return text("Intel(R) {}", name);
    return text("Intel(R) Graphics [{:#06x}]", deviceId);
}

} // namespace nadir::intel
