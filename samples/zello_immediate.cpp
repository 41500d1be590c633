// Uploads, computes and downloads on an immediate list: no queue, no closing, no executing.

#include "zello_common.h"

#include <numeric>

namespace {

void sample(const zello::Options &options) {
    const zello::Session session;
    constexpr int count = 1 << 16;
    constexpr size_t bytes = count * sizeof(int);
    constexpr int rounds = 10;
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto x = session.allocate<int>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto y = session.allocate<int>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto module = session.createModule("samples");
    const auto kernel = zello::createKernel(module, "scale_and_add", y.get(), x.get());
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);
    const auto pool = session.createEventPool(1);
    const auto done = zello::createEvent(pool, 0);

    const auto list = session.createImmediateList(zello::Group::Compute, options.mode());
    const int zero = 0;
    CHECK(zeCommandListAppendMemoryFill(list, y.get(), &zero, sizeof zero, bytes, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendMemoryCopy(list, x.get(), numbers.data(), bytes, nullptr, 0, nullptr));
    for (int round = 1; round <= rounds; ++round) {
        // A launch keeps the arguments that it was appended with.
        CHECK(zeKernelSetArgumentValue(kernel, 2, sizeof round, &round));
        CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    }
    CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendMemoryCopy(list, numbers.data(), y.get(), bytes, done, 0, nullptr));
    CHECK(options.synchronous ? zeEventQueryStatus(done) : zeEventHostSynchronize(done, zello::forever));

    constexpr int factor = rounds * (rounds + 1) / 2;
    for (int i = 0; i < count; ++i)
        zello::require(numbers[i] == factor * i, "the sum of all rounds at " + std::to_string(i));
    if (options.verbose)
        std::printf("%d launches added up to %d times each of %d numbers.\n", rounds, factor, count);
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
