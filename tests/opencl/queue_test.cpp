#include "opencl/fixture.h"

#include <malloc.h>

#include <future>

namespace {

using testing::ElementsAre;

class OpenClQueue : public OpenCl {
protected:
    cl::Event fill(const cl::CommandQueue &on, cl_int value, const std::vector<cl::Event> &waits = {}) const {
        cl::Event event;
        on.enqueueFillBuffer(word, value, 0, sizeof value, &waits, &event);
        return event;
    }

    cl::Buffer word = bufferOf({0});
    cl::UserEvent gate{context};
};

TEST_F(OpenClQueue, HoldsLaterCommandsBehindAUserEvent) {
    fill(queue, 1, {gate});
    const cl::Event later = fill(queue, 2);
    const cl::CommandQueue other(context, device);
    cl_int seen = -1;
    other.enqueueReadBuffer(word, CL_TRUE, 0, sizeof seen, &seen);
    EXPECT_EQ(seen, 0);
    EXPECT_EQ(statusOf(later), CL_QUEUED);
    gate.setStatus(CL_COMPLETE);
    EXPECT_THAT(contentsOf(word), ElementsAre(2));
}

TEST_F(OpenClQueue, OutOfOrderLetsCommandsPassUntilABarrier) {
    const cl::CommandQueue free(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    fill(free, 1, {gate});
    fill(free, 2).wait();
    free.enqueueBarrierWithWaitList();
    const cl::Event last = fill(free, 3);
    EXPECT_THAT(contentsOf(word), ElementsAre(2));
    gate.setStatus(CL_COMPLETE);
    last.wait();
    EXPECT_THAT(contentsOf(word), ElementsAre(3));
}

TEST_F(OpenClQueue, FailsWhatDependsOnAFailedEventAndGoesOn) {
    const cl::CommandQueue other(context, device);
    const cl::Event second = fill(other, 2, {fill(queue, 1, {gate})});
    gate.setStatus(-99);
    EXPECT_EQ(codeOf([&] { second.wait(); }), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT_LT(statusOf(second), 0);
    EXPECT_THAT(contentsOf(word), ElementsAre(0));
    fill(queue, 3);
    EXPECT_THAT(contentsOf(word), ElementsAre(3));
}

TEST_F(OpenClQueue, OrdersALongChainOverTwoQueues) {
    const std::array queues{queue, cl::CommandQueue(context, device)};
    cl::Event latest = gate;
    for (cl_int i = 1; i <= 2000; ++i)
        latest = fill(queues[i % 2], i, {latest});
    gate.setStatus(CL_COMPLETE);
    latest.wait();
    EXPECT_THAT(contentsOf(word), ElementsAre(2000));
}

TEST_F(OpenClQueue, CallsBackWithNoFurtherCall) {
    std::promise<cl_int> called;
    fill(queue, 1, {gate})
        .setCallback(
            CL_COMPLETE,
            [](cl_event, cl_int status, void *to) {
                static_cast<std::promise<cl_int> *>(to)->set_value(status);
            },
            &called);
    std::future<cl_int> status = called.get_future();
    EXPECT_EQ(status.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    gate.setStatus(CL_COMPLETE);
    EXPECT_EQ(status.get(), CL_COMPLETE);
}

TEST_F(OpenClQueue, CallsBackAlongAChainOfAnyLength) {
    std::vector<cl::UserEvent> chain(200'000);
    std::ranges::generate(chain, [&] { return cl::UserEvent(context); });
    for (size_t i = 0; i + 1 < chain.size(); ++i)
        chain[i].setCallback(
            CL_COMPLETE,
            [](cl_event, cl_int, void *next) { static_cast<cl::UserEvent *>(next)->setStatus(CL_COMPLETE); },
            &chain[i + 1]);
    chain.front().setStatus(CL_COMPLETE);
    EXPECT_EQ(statusOf(chain.back()), CL_COMPLETE);
}

TEST_F(OpenClQueue, HoldsManyMarkersInLittleMemory) {
    const cl::CommandQueue free(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    fill(free, 1, {gate});
    const size_t before = mallinfo2().uordblks;
    constexpr size_t count = 2000;
    cl::Event last;
    for (size_t i = 0; i < count; ++i)
        free.enqueueMarkerWithWaitList(nullptr, &last);
    EXPECT_LT(mallinfo2().uordblks, before + count * 2000);
    EXPECT_EQ(statusOf(last), CL_QUEUED);
    gate.setStatus(CL_COMPLETE);
    free.finish();
    EXPECT_THAT(contentsOf(word), ElementsAre(1));
}

TEST_F(OpenClQueue, GivesTimesInOrder) {
    const cl::Event event = fill(cl::CommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE), 1);
    event.wait();
    const std::array times{event.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>(),
                           event.getProfilingInfo<CL_PROFILING_COMMAND_SUBMIT>(),
                           event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                           event.getProfilingInfo<CL_PROFILING_COMMAND_END>()};
    EXPECT_TRUE(std::ranges::is_sorted(times));
    EXPECT_LT(times.front(), times.back());
    EXPECT_EQ(codeOf([&] { fill(queue, 1).getProfilingInfo<CL_PROFILING_COMMAND_END>(); }),
              CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_F(OpenClQueue, RefusesAnEventOfAnotherContext) {
    EXPECT_EQ(codeOf([&] { fill(queue, 1, {cl::UserEvent(cl::Context(device))}); }), CL_INVALID_CONTEXT);
    EXPECT_EQ(takeSentence(), "clEnqueueFillBuffer: an event belongs to another context");
}

} // namespace
