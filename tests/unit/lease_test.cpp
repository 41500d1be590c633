#include "os_interface/lease.h"

#include "unit/expect_error.h"

#include <unistd.h>

#include <set>

namespace nadir::os {
namespace {

std::shared_ptr<Lease> joinOwn(uint64_t name) {
    return Lease::join(static_cast<uint32_t>(getpid()), name);
}

TEST(Leases, EndOneByOneWhenTheirLastUserHasLeft) {
    const auto used = Lease::create();
    const auto neighbour = Lease::create();
    auto first = joinOwn(used->name());
    auto second = joinOwn(first->name());
    const auto other = Lease::create();
    const auto userOfOther = joinOwn(other->name());
    EXPECT_TRUE(neighbour->tryToEnd());
    first.reset();
    EXPECT_FALSE(used->tryToEnd());
    second.reset();
    EXPECT_TRUE(used->tryToEnd());
    EXPECT_FALSE(other->tryToEnd());
    EXPECT_THROW(joinOwn(used->name()), Error);
    EXPECT_THROW(joinOwn(neighbour->name()), Error);
}

TEST(Leases, ShareDescriptorsButNeverNames) {
    std::vector<std::shared_ptr<Lease>> leases;
    std::set<uint64_t> names;
    std::set<int> descriptors;
    while (leases.size() < 3000) {
        names.insert(leases.emplace_back(Lease::create())->name());
        descriptors.insert(leases.back()->descriptor());
    }
    EXPECT_EQ(names.size(), leases.size());
    EXPECT_LE(descriptors.size(), 4);
    leases.clear();
    const auto later = Lease::create();
    EXPECT_THROW(joinOwn(*names.begin()), Error);
}

} // namespace
} // namespace nadir::os
