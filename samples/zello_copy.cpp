// Passes data through every kind of memory on the copy-only queue, and waits on a fence.

#include "zello_common.h"

#include <numeric>

namespace {

void sample(const zello::Options &options) {
    const zello::Session session;
    constexpr size_t count = 1 << 20;
    constexpr size_t bytes = count * sizeof(uint32_t);
    std::vector<uint32_t> source(count);
    std::iota(source.begin(), source.end(), 0);
    std::vector<uint32_t> result(count);
    const auto host = session.allocate<uint32_t>(ZE_MEMORY_TYPE_HOST, count);
    const auto device = session.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto shared = session.allocate<uint32_t>(ZE_MEMORY_TYPE_SHARED, count);

    auto list = session.createList(zello::Group::CopyOnly);
    const auto copy = [&](void *to, const void *from) {
        CHECK(zeCommandListAppendMemoryCopy(list, to, from, bytes, nullptr, 0, nullptr));
        CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    };
    copy(host.get(), source.data());
    copy(device.get(), host.get());
    // The second half is overwritten on the way.
    constexpr uint8_t pattern = 0xAB;
    CHECK(zeCommandListAppendMemoryFill(list, device.get() + count / 2, &pattern, 1, bytes / 2, nullptr, 0,
                                        nullptr));
    CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    copy(shared.get(), device.get());
    copy(result.data(), shared.get());
    CHECK(zeCommandListClose(list));

    const auto queue = session.createQueue(zello::Group::CopyOnly, options.mode());
    const ze_fence_desc_t desc{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    zello::Owned fence(zeFenceDestroy);
    CHECK(zeFenceCreate(queue, &desc, fence.address()));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), fence));
    CHECK(zeFenceHostSynchronize(fence, zello::forever));

    std::fill(source.begin() + count / 2, source.end(), 0xABABABAB);
    zello::require(result == source, "the first half as it was sent, and the pattern in the second");
    if (options.verbose)
        std::printf("%zu bytes went through host, device and shared memory in queue group %u.\n", bytes,
                    session.ordinal(zello::Group::CopyOnly));
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
