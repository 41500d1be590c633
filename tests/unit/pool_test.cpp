#include "common/memory/pool.h"

#include "common/memory/shared_pages.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <random>

namespace nadir::backend {
namespace {

constexpr size_t mebibyte = size_t{1} << 20;

/// Hands out addresses only, each slab directly behind the last, and counts what is out.
class PoolTest : public testing::Test {
protected:
    struct Slab final : Block {
        std::byte *data() const override { return start; }
        Backing share(const std::function<void()> &) override {
            return {std::make_shared<PlainPhysical>(os::SharedMemory::create(size))};
        }
        std::byte *start = nullptr;
        size_t size = 0;
    };

    std::shared_ptr<Block> makeSlab(size_t size, size_t alignment) {
        auto *slab = new Slab;
        next = roundUp(next, std::max(alignment, 2 * mebibyte));
        slab->start = std::bit_cast<std::byte *>(std::exchange(next, next + size));
        slab->size = size;
        ++made;
        bytesOut += size;
        return {slab, [this, size](const Slab *gone) {
                    bytesOut -= size;
                    delete gone;
                }};
    }

    uintptr_t next = 1;
    size_t made = 0;
    size_t bytesOut = 0;
    size_t bytesCleared = 0;
    Pool pool{{[this](size_t size, size_t alignment, bool) { return makeSlab(size, alignment); },
               [this](std::span<std::byte> bytes) { bytesCleared += bytes.size(); }}};
};

TEST_F(PoolTest, NeverOverlapsAndGivesAllBack) {
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
    std::map<std::byte *, std::pair<size_t, std::shared_ptr<Block>>> live;
    for (int round = 0; round < 20'000; ++round) {
        if (live.size() > 300) {
            live.erase(std::next(live.begin(), static_cast<ptrdiff_t>(random() % live.size())));
            continue;
        }
        const size_t size = 1 + random() % (size_t{2} << random() % 22);
        const size_t alignment = size_t{1} << random() % 23;
        auto block = pool.allocate(size, alignment);
        std::byte *start = block->data();
        ASSERT_EQ(std::bit_cast<uintptr_t>(start) % alignment, 0);
        const Block::Backing backing = round % 50 == 0 ? block->share({}) : Block::Backing{};
        ASSERT_TRUE(!backing.lease || backing.offset + size <= Pool::slabBytes - Pool::prefetchBytes);
        const auto after = live.lower_bound(start);
        ASSERT_TRUE(after == live.end() || start + size <= after->first);
        ASSERT_TRUE(after == live.begin() ||
                    std::prev(after)->first + std::prev(after)->second.first <= start);
        live.emplace(start, std::pair(size, std::move(block)));
    }
    live.clear();
    EXPECT_LE(bytesOut, Pool::mostSpareBytes + Pool::slabBytes);
    pool.trim();
    EXPECT_LE(bytesOut, Pool::slabBytes);
}

TEST_F(PoolTest, PacksSmallBlocksAndUsesFreedOnesAgain) {
    std::vector<std::shared_ptr<Block>> blocks(10'000);
    std::ranges::generate(blocks, [&] { return pool.allocate(64, 0); });
    for (int round = 0; round < 100; ++round)
        pool.allocate(8 * mebibyte, 0);
    EXPECT_EQ(made, 2);
}

TEST_F(PoolTest, KeepsNothingThatAnotherProcessMayHave) {
    for (const size_t size : {size_t{1}, 8 * mebibyte}) {
        pool.allocate(size, 0)->share({});
        EXPECT_EQ(bytesOut, 0);
    }
}

TEST_F(PoolTest, UsesASharedRangeAgainOnceItsLeaseHasNoUser) {
    const auto neighbour = pool.allocate(64, 0);
    auto shared = pool.allocate(64, 0);
    const std::byte *start = shared->data();
    auto user = os::Lease::join(static_cast<uint32_t>(getpid()), shared->share({}).lease->name());
    shared.reset();
    pool.trim();
    EXPECT_NE(pool.allocate(64, 0)->data(), start);
    user.reset();
    pool.trim();
    EXPECT_EQ(pool.allocate(64, 0)->data(), start);
}

TEST_F(PoolTest, DedicatesSmallSlabsToLoneBlocksUntilTooMuchIsWasted) {
    std::vector<std::shared_ptr<Block>> blocks;
    do
        blocks.push_back(pool.allocate(64, 0));
    while (!blocks.back()->share({}).lease && blocks.size() < 2000);
    EXPECT_THAT(blocks.size(), testing::AllOf(testing::Gt(900), testing::Lt(2000)));
    EXPECT_LE(bytesOut, Pool::mostWastedBytes + Pool::slabBytes);
    EXPECT_EQ(bytesCleared, 0) << "new slabs hold zeros";
    blocks.clear();
    EXPECT_FALSE(pool.allocate(64, 0)->share({}).lease);
}

} // namespace
} // namespace nadir::backend
