// The table and the lock on the path of every launch.

#include "common/queue/resource_map.h"
#include "common/sync/shared_mutex.h"

#include <gtest/gtest.h>

#include <map>
#include <mutex>
#include <random>
#include <shared_mutex>

namespace nadir::backend {
namespace {

TEST(ResourceMaps, AgreeWithAStandardMap) {
    std::mt19937_64 random(1);
    // Ids that lie evenly apart would hardly ever collide.
    std::vector<ResourceId> ids(200);
    std::ranges::generate(ids, std::ref(random));
    ResourceMap<int> map;
    std::map<ResourceId, int> expected;
    for (int round = 1; round < 20'000; ++round) {
        const ResourceId id = ids[random() % ids.size()];
        if (round % 5000 == 0) {
            map.clear();
            expected.clear();
        } else if (random() % 2 == 0) {
            ASSERT_EQ(map[id] += round, expected[id] += round);
        } else {
            map.erase(id);
            expected.erase(id);
            ASSERT_EQ(map.find(id), nullptr);
        }
        ASSERT_EQ(map.size(), expected.size());
    }
    for (const auto &[id, value] : map)
        EXPECT_EQ(value, expected.at(id));
}

TEST(SharedMutexes, KeepAWriterApartFromAllOthers) {
    SharedMutex mutex;
    int begun = 0;
    int ended = 0;
    const auto work = [&] {
        for (int round = 0; round < 200; ++round) {
            // Longer than a waiter spins, so that some sleep.
            const auto pause = std::chrono::microseconds(round % 10 == 0 ? 200 : 0);
            if (round % 3 == 0) {
                const std::lock_guard lock(mutex);
                ++begun;
                std::this_thread::sleep_for(pause);
                EXPECT_EQ(++ended, begun);
            } else {
                const std::shared_lock lock(mutex);
                const int before = ended;
                std::this_thread::sleep_for(pause);
                EXPECT_EQ(begun, before);
            }
        }
    };
    {
        const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)};
    }
    EXPECT_EQ(ended, 3 * 67);
}

} // namespace
} // namespace nadir::backend
