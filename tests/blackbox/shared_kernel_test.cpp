// Several threads launch one kernel, each with its own arguments and on its own list.

#include "graph_test.h"

#include <future>

namespace {

class SharedKernel : public GraphTest {
protected:
    static constexpr uint32_t launches = 300;
    static constexpr uint32_t mostItems = 4;

    /// Runs `body` on several threads at once. It gets a list, and a function that appends the launches.
    void
    expectEachThreadToKeepItsOwn(const std::function<void(List, const std::function<void(List)> &)> &body) {
        const auto kernel = kernelOf("fold");
        std::array<std::future<void>, 4> threads;
        for (uint32_t thread = 0; thread < threads.size(); ++thread) {
            threads.at(thread) = std::async(std::launch::async, [&, thread, list = newList(),
                                                                 values = share<uint32_t>(mostItems)] {
                const uint32_t items = thread % 2 == 0 ? 1 : mostItems;
                std::vector<uint32_t> expected(mostItems);
                body(list, [&](List target) {
                    uint32_t *address = values.data();
                    for (uint32_t amount = thread * launches; amount < (thread + 1) * launches; ++amount) {
                        std::array<void *, 2> arguments{static_cast<void *>(&address), &amount};
                        CHECK(zeCommandListAppendLaunchKernelWithArguments(target, kernel, {1, 1, 1},
                                                                           {items, 1, 1}, arguments.data(),
                                                                           nullptr, nullptr, 0, nullptr));
                        for (uint32_t item = 0; item < items; ++item)
                            expected[item] = folded(expected[item], amount) + item;
                    }
                });
                finish(list);
                EXPECT_EQ(copyOf(values), expected) << "thread " << thread;
            });
        }
        for (std::future<void> &thread : threads)
            thread.get();
    }
};

TEST_F(SharedKernel, KeepsEachThreadsArgumentsOnImmediateLists) {
    expectEachThreadToKeepItsOwn([](List list, const auto &appendLaunches) { appendLaunches(list); });
}

TEST_F(SharedKernel, KeepsEachThreadsArgumentsInRecordedLists) {
    expectEachThreadToKeepItsOwn([&](List list, const auto &appendLaunches) {
        const auto recorded = createList(Group::Compute);
        appendLaunches(recorded);
        CHECK(zeCommandListClose(recorded));
        appendList(list, recorded);
    });
}

TEST_F(SharedKernel, KeepsEachThreadsArgumentsInGraphs) {
    expectEachThreadToKeepItsOwn([](List list, const auto &appendLaunches) {
        begin(list);
        appendLaunches(list);
        replay(list, instantiate(end(list)));
    });
}

} // namespace
