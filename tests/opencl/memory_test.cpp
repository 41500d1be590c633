#include "opencl/fixture.h"

#include <future>

namespace {

using testing::ElementsAre;
using OpenClMemory = OpenCl;

TEST_F(OpenClMemory, CopiesARectangle) {
    const cl::Buffer from = bufferOf(counting(16)), to = bufferOf(std::vector<cl_int>(6));
    queue.enqueueCopyBufferRect(from, to, {4, 2, 0}, {4, 0, 0}, {8, 2, 1}, 16, 0, 12, 0);
    EXPECT_THAT(contentsOf(to), ElementsAre(0, 9, 10, 0, 13, 14));
}

TEST_F(OpenClMemory, RefusesARangeOutsideAndWritesNothing) {
    const cl::Buffer buffer = bufferOf({1, 2});
    for (const size_t offset : {size_t{4}, SIZE_MAX - 3})
        EXPECT_EQ(codeOf([&] { queue.enqueueFillBuffer(buffer, 7, offset, 8); }), CL_INVALID_VALUE);
    EXPECT_THAT(takeSentence(), testing::HasSubstr("do not lie within the buffer's 8"));
    EXPECT_EQ(codeOf([&] { queue.enqueueCopyBuffer(buffer, buffer, 0, 2, 4); }), CL_MEM_COPY_OVERLAP);
    EXPECT_THAT(contentsOf(buffer), ElementsAre(1, 2));
}

TEST_F(OpenClMemory, RefusesRectanglesThatOverlapEvenIfTheCopyWouldWait) {
    const cl::Buffer buffer = bufferOf(counting(16));
    cl::UserEvent gate(context);
    const std::vector<cl::Event> waits{gate};
    const auto copyTo = [&](size_t x) {
        return codeOf([&] {
            queue.enqueueCopyBufferRect(buffer, buffer, {}, {x, 1, 0}, {8, 2, 1}, 16, 0, 16, 0, &waits);
        });
    };
    EXPECT_EQ(copyTo(4), CL_MEM_COPY_OVERLAP);
    EXPECT_EQ(copyTo(8), CL_SUCCESS);
    gate.setStatus(CL_COMPLETE);
}

TEST_F(OpenClMemory, ASubBufferSharesItsParentsBytes) {
    cl::Buffer whole = bufferOf(counting(256));
    const cl_buffer_region region{512, 8};
    const cl::Buffer part = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    auto *mapped = static_cast<cl_int *>(queue.enqueueMapBuffer(part, CL_TRUE, CL_MAP_WRITE, 4, 4));
    EXPECT_EQ(std::exchange(*mapped, -1), 129);
    queue.enqueueUnmapMemObject(part, mapped);
    EXPECT_EQ(contentsOf(whole)[129], -1);
    whole = cl::Buffer();
    EXPECT_THAT(contentsOf(part), ElementsAre(128, -1));
}

TEST_F(OpenClMemory, MapsIntoTheMemoryThatItWasLent) {
    std::vector<cl_int> lent = counting(4);
    const cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, size_t{16}, lent.data());
    queue.enqueueFillBuffer(buffer, 7, 4, 8);
    queue.finish();
    // The host works in that memory itself.
    if (device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU) {
        EXPECT_THAT(lent, ElementsAre(0, 7, 7, 3));
    }
    EXPECT_EQ(queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ, 0, 16), lent.data());
    EXPECT_THAT(lent, ElementsAre(0, 7, 7, 3));
}

TEST_F(OpenClMemory, OutlivesItsReleaseWhileACommandWaits) {
    const cl::Buffer to = bufferOf({0});
    cl::UserEvent gate(context);
    std::promise<void> destroyed;
    {
        cl::Buffer from = bufferOf({5});
        from.setDestructorCallback(
            [](cl_mem, void *note) { static_cast<std::promise<void> *>(note)->set_value(); }, &destroyed);
        const std::vector<cl::Event> waits{gate};
        queue.enqueueCopyBuffer(from, to, 0, 0, 4, &waits);
    }
    const std::future<void> end = destroyed.get_future();
    EXPECT_EQ(end.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
    gate.setStatus(CL_COMPLETE);
    EXPECT_THAT(contentsOf(to), ElementsAre(5));
    end.wait();
}

TEST_F(OpenClMemory, AReleaseTooManyIsAnError) {
    cl_mem buffer = clCreateBuffer(context(), 0, 4, nullptr, nullptr);
    EXPECT_EQ(clReleaseMemObject(buffer), CL_SUCCESS);
    EXPECT_EQ(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
}

TEST_F(OpenClMemory, FillsCopiesAndMapsImages) {
    std::vector<cl_int> texels = counting(6);
    const cl::ImageFormat format(CL_R, CL_SIGNED_INT32);
    const cl::Image2D image(context, CL_MEM_COPY_HOST_PTR, format, 2, 2, 12, texels.data());
    queue.enqueueFillImage(image, cl_int4{{-1}}, {1, 0, 0}, {1, 1, 1});
    const cl::Buffer copy = bufferOf(std::vector<cl_int>(4));
    queue.enqueueCopyImageToBuffer(image, copy, {}, {2, 2, 1}, 0);
    EXPECT_THAT(contentsOf(copy), ElementsAre(0, -1, 3, 4));
    size_t pitch = 0;
    const auto *mapped = static_cast<cl_int *>(
        queue.enqueueMapImage(image, CL_TRUE, CL_MAP_READ, {1, 0, 0}, {1, 2, 1}, &pitch, nullptr));
    EXPECT_EQ(mapped[0], -1);
    EXPECT_EQ(mapped[pitch / sizeof(cl_int)], 4);
}

} // namespace
