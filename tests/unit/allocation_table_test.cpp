#include "core/allocation_table.h"

#include <gtest/gtest.h>

#include <list>
#include <random>

namespace nadir::core {
namespace {

/// What the table is to find, by looking at every allocation. They are listed oldest first.
backend::ResourceId searchAll(const std::list<Allocation> &live, const std::byte *address) {
    const Allocation *last = nullptr;
    for (const Allocation &each : live)
        if (each.base <= address && (last == nullptr || each.base > last->base))
            last = &each;
    return last != nullptr && address < last->base + last->size ? last->id : 0;
}

TEST(AllocationTables, FindWhatASearchFindsAmongOverlappingAndFreedEntries) {
    std::mt19937 random(1);
    std::vector<std::byte> memory(size_t{1} << 15);
    constexpr size_t room = size_t{1} << 14;
    AllocationTable table;
    std::list<Allocation> live;
    for (backend::ResourceId id = 1; id < 5000; ++id) {
        live.push_back({.base = &memory[random() % room / 32 * 32], .size = 1 + random() % 500, .id = id});
        table.add(live.back().base, live.back());
        while (live.size() > id % 100) {
            const auto freed = std::next(live.begin(), static_cast<ptrdiff_t>(random() % live.size()));
            auto *entry =
                table.findStart(freed->base, [&](const Allocation &it) { return it.id == freed->id; });
            ASSERT_NE(entry, nullptr);
            table.remove(*entry);
            live.erase(freed);
        }
        for (int look = 0; look < 50; ++look) {
            const std::byte *address = &memory[random() % room];
            const auto *found = table.find(address);
            ASSERT_EQ(found != nullptr ? found->allocation.id : 0, searchAll(live, address));
        }
    }
    EXPECT_EQ(table.entries().size(), live.size());
}

} // namespace
} // namespace nadir::core
