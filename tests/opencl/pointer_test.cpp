// Shared virtual memory and unified shared memory.

#include "opencl/fixture.h"

#include <future>

#define EXTENSION(name)                                                                                      \
    reinterpret_cast<decltype(&(name))>(                                                                     \
        clGetExtensionFunctionAddressForPlatform(cl::Platform::get()(), #name))

namespace {

class OpenClPointers : public OpenCl {
protected:
    cl_int *allocate() const {
        return static_cast<cl_int *>(clSVMAlloc(context(), CL_MEM_READ_WRITE, 16, 0));
    }

    bool isAllocated(const void *address) const {
        cl_unified_shared_memory_type_intel type = 0;
        EXTENSION(clGetMemAllocInfoINTEL)(context(), address, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type,
                                          nullptr);
        return type != CL_MEM_TYPE_UNKNOWN_INTEL;
    }

    /// Submits a command that runs until `resume` has its value.
    void occupy(const cl::CommandQueue &busy) {
        const auto wait = [](cl_command_queue, cl_uint, void **, void *test) {
            static_cast<OpenClPointers *>(test)->resumed.wait();
        };
        void *none = nullptr;
        ASSERT_EQ(clEnqueueSVMFree(busy(), 1, &none, wait, this, 0, nullptr, nullptr), CL_SUCCESS);
    }

    std::promise<void> resume;
    std::future<void> resumed = resume.get_future();
    cl::UserEvent gate{context};
};

TEST_F(OpenClPointers, AreCopiedAndMapped) {
    cl_int *shared = allocate();
    const std::vector<cl_int> numbers = counting(4, 10);
    EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_FALSE, shared, numbers.data(), 16, 0, nullptr, nullptr),
              CL_SUCCESS);
    queue.enqueueMapSVM(shared, CL_TRUE, CL_MAP_READ, 16);
    EXPECT_THAT(numbers, testing::ElementsAreArray(shared, 4));
    clSVMFree(context(), shared);
    EXPECT_FALSE(isAllocated(shared));
}

TEST_F(OpenClPointers, AreFreedInTheirCommandsTurn) {
    void *shared = allocate();
    occupy(queue);
    EXPECT_EQ(clEnqueueSVMFree(queue(), 1, &shared, nullptr, nullptr, 0, nullptr, nullptr), CL_SUCCESS);
    EXPECT_TRUE(isAllocated(shared));
    resume.set_value();
    queue.finish();
    EXPECT_FALSE(isAllocated(shared));
}

TEST_F(OpenClPointers, AreFreedWhileOtherCommandsWait) {
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 1, &gate(), nullptr), CL_SUCCESS);
    void *shared = allocate();
    clSVMFree(context(), shared);
    EXPECT_FALSE(isAllocated(shared));
    gate.setStatus(CL_COMPLETE);
}

TEST_F(OpenClPointers, OutlastABlockingFreeOnlyForTheCommandsThatWaitedThen) {
    cl_int *shared = allocate();
    *shared = 7;
    cl_int copy = 0;
    EXPECT_EQ(clEnqueueSVMMemcpy(queue(), CL_FALSE, &copy, shared, sizeof copy, 1, &gate(), nullptr),
              CL_SUCCESS);
    EXPECT_EQ(EXTENSION(clMemBlockingFreeINTEL)(context(), shared), CL_SUCCESS);
    EXPECT_EQ(EXTENSION(clMemBlockingFreeINTEL)(context(), shared), CL_INVALID_VALUE);
    EXPECT_EQ(EXTENSION(clMemFreeINTEL)(context(), shared), CL_INVALID_VALUE);
    cl::UserEvent later(context);
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 1, &later(), nullptr), CL_SUCCESS);
    gate.setStatus(CL_COMPLETE);
    EXPECT_FALSE(isAllocated(shared));
    later.setStatus(CL_COMPLETE);
    queue.finish();
    EXPECT_EQ(copy, 7);
}

TEST_F(OpenClPointers, TheReleaseOfABusyQueueDoesNotWait) {
    const cl::Buffer word = bufferOf({0});
    std::promise<void> filled;
    {
        const cl::CommandQueue brief(context, device);
        occupy(brief);
        brief.enqueueFillBuffer(word, 7, 0, sizeof(cl_int));
        const auto tell = [](cl_command_queue, cl_uint, void **, void *to) {
            static_cast<std::promise<void> *>(to)->set_value();
        };
        void *none = nullptr;
        clEnqueueSVMFree(brief(), 1, &none, tell, &filled, 0, nullptr, nullptr);
    }
    const std::future<void> end = filled.get_future();
    resume.set_value();
    end.wait();
    EXPECT_EQ(contentsOf(word)[0], 7);
}

} // namespace
