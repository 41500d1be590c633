// The stand-in for libcuda enforces CUDA's rules. Otherwise the suites that run on it would pass a driver
// that breaks them. CUDA's state lasts, so each test needs a process of its own, as CTest gives it.

#include "compiler/ptx_module.h"
#include "nvidia/stand_in/cuda/controls.h"

#include <gmock/gmock.h>

#include <bit>
#include <future>

#define EXPECT_CUDA(call, code) EXPECT_EQ(call, CUDA_##code)

// cuda.h declares only the second versions of these.
#undef cuGraphAddKernelNode
#undef cuGraphExecKernelNodeSetParams
extern "C" CUresult cuGraphAddKernelNode(CUgraphNode *, CUgraph, const CUgraphNode *, size_t,
                                         const CUDA_KERNEL_NODE_PARAMS_v1 *);
extern "C" CUresult cuGraphExecKernelNodeSetParams(CUgraphExec, CUgraphNode,
                                                   const CUDA_KERNEL_NODE_PARAMS_v1 *);

namespace {

using namespace std::chrono_literals;

class StandInRules : public testing::Test {
protected:
    StandInRules() {
        CUdevice device = 0;
        CUmodule module = nullptr;
        EXPECT_CUDA(cuInit(0), SUCCESS);
        EXPECT_CUDA(cuDeviceGet(&device, 0), SUCCESS);
        EXPECT_CUDA(cuDevicePrimaryCtxRetain(&context, device), SUCCESS);
        EXPECT_CUDA(cuCtxPushCurrent(context), SUCCESS);
        EXPECT_CUDA(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0), SUCCESS);
        EXPECT_CUDA(cuMemAlloc(&memory, 64), SUCCESS);
        EXPECT_CUDA(
            cuMemHostRegister(&gate, sizeof gate, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP),
            SUCCESS);
        const char *ptx = ".version 7.0\n"
                          ".visible .entry add_0(.param .b8 launch[40], .param .b8 arguments[12])\n"
                          ".visible .entry unheard_of_1(.param .b8 launch[40])\n";
        EXPECT_CUDA(cuModuleLoadDataEx(&module, ptx, 0, nullptr, nullptr), SUCCESS);
        EXPECT_CUDA(cuModuleGetFunction(&adding.func, module, "add_0"), SUCCESS);
        EXPECT_CUDA(cuModuleGetFunction(&unknown, module, "unheard_of_1"), SUCCESS);
        arguments.values = memory;
    }

    CUresult launch(CUfunction function) {
        return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters.data(), nullptr);
    }

    /// The stream stops until the gate is opened.
    void hold() {
        EXPECT_CUDA(
            cuStreamWaitValue64(stream, std::bit_cast<CUdeviceptr>(&gate), 5, CU_STREAM_WAIT_VALUE_GEQ),
            SUCCESS);
    }

    int sum() const {
        int value = 0;
        EXPECT_CUDA(cuMemcpyAsync(std::bit_cast<CUdeviceptr>(&value), memory, sizeof value, stream), SUCCESS);
        return value;
    }

    std::future<CUresult> onAnotherThread(const std::function<CUresult()> &call) const {
        return std::async(std::launch::async, [=, this] {
            cuCtxPushCurrent(context);
            return call();
        });
    }

    void expectBlockedByTheGate(const std::function<CUresult()> &call) {
        auto result = onAnotherThread(call);
        gate = 4;
        EXPECT_EQ(result.wait_for(50ms), std::future_status::timeout);
        gate = 6;
        EXPECT_CUDA(result.get(), SUCCESS);
    }

    /// How a capture in global mode ends if a thread in `mode` makes the call meanwhile.
    CUresult captureDuring(CUstreamCaptureMode mode, const std::function<CUresult()> &call) {
        EXPECT_CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), SUCCESS);
        onAnotherThread([&] {
            cuThreadExchangeStreamCaptureMode(&mode);
            return call();
        }).get();
        CUgraph graph = nullptr;
        return cuStreamEndCapture(stream, &graph);
    }

    CUcontext context = nullptr;
    CUstream stream = nullptr;
    CUdeviceptr memory = 0;
    std::atomic<uint64_t> gate{0};
    CUfunction unknown = nullptr;
    nadir::compiler::PtxLaunch facts{};
    struct {
        CUdeviceptr values = 0;
        int amount = 1;
    } arguments;
    std::array<void *, 2> parameters{&facts, &arguments};
    CUDA_KERNEL_NODE_PARAMS_v1 adding{nullptr, 1, 1, 1, 1, 1, 1, 0, parameters.data(), nullptr};
};

TEST_F(StandInRules, ACallNeedsACurrentContext) {
    EXPECT_CUDA(cuCtxPopCurrent(&context), SUCCESS);
    EXPECT_CUDA(launch(adding.func), ERROR_INVALID_CONTEXT);
}

TEST_F(StandInRules, TheCpuCannotTouchDeviceMemory) {
    EXPECT_EXIT(*std::bit_cast<volatile int *>(memory) = 1, testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(StandInRules, AnUnknownKernelIsRefused) {
    EXPECT_CUDA(launch(unknown), ERROR_NOT_SUPPORTED);
}

TEST_F(StandInRules, AFullLaunchQueueBlocksTheCaller) {
    hold();
    for (int entries = 1; entries < 1024; ++entries)
        EXPECT_CUDA(launch(adding.func), SUCCESS);
    EXPECT_CUDA(cuStreamQuery(stream), ERROR_NOT_READY);
    expectBlockedByTheGate([&] { return launch(adding.func); });
    EXPECT_EQ(sum(), 1024);
}

TEST_F(StandInRules, AFreeWaitsForRunningWork) {
    hold();
    expectBlockedByTheGate([&] { return cuMemFree(memory); });
}

TEST_F(StandInRules, AKernelThatTouchesPageableMemoryFaultsForGood) {
    int pageable = 0;
    arguments.values = std::bit_cast<CUdeviceptr>(&pageable);
    EXPECT_CUDA(launch(adding.func), SUCCESS);
    EXPECT_CUDA(cuStreamSynchronize(stream), ERROR_ILLEGAL_ADDRESS);
    EXPECT_CUDA(cuMemAlloc(&memory, 1), ERROR_ILLEGAL_ADDRESS);
}

TEST_F(StandInRules, AnInjectedFaultEndsAWait) {
    hold();
    auto result = onAnotherThread([&] { return cuStreamSynchronize(stream); });
    EXPECT_EQ(result.wait_for(20ms), std::future_status::timeout);
    stand_in::injectFault(CUDA_ERROR_ECC_UNCORRECTABLE);
    EXPECT_CUDA(result.get(), ERROR_ECC_UNCORRECTABLE);
}

TEST_F(StandInRules, AnUpdateOfAGraphAffectsOnlyLaterLaunches) {
    CUgraph graph = nullptr;
    CUgraphNode node = nullptr;
    CUgraphExec executable = nullptr;
    EXPECT_CUDA(cuGraphCreate(&graph, 0), SUCCESS);
    EXPECT_CUDA(cuGraphAddKernelNode(&node, graph, nullptr, 0, &adding), SUCCESS);
    EXPECT_CUDA(cuGraphInstantiateWithFlags(&executable, graph, 0), SUCCESS);
    hold();
    EXPECT_CUDA(cuGraphLaunch(executable, stream), SUCCESS);
    arguments.amount = 10;
    EXPECT_CUDA(cuGraphExecKernelNodeSetParams(executable, node, &adding), SUCCESS);
    EXPECT_CUDA(cuGraphLaunch(executable, stream), SUCCESS);
    gate = 5;
    EXPECT_EQ(sum(), 11);
    EXPECT_CUDA(cuGraphDestroy(graph), SUCCESS);
    EXPECT_CUDA(cuGraphExecKernelNodeSetParams(executable, node, &adding), ERROR_INVALID_HANDLE);
}

TEST_F(StandInRules, APriorityIsClampedToTheRange) {
    int least = 1;
    int greatest = 1;
    EXPECT_CUDA(cuCtxGetStreamPriorityRange(&least, &greatest), SUCCESS);
    for (const int priority : {-100, -1, 100})
        EXPECT_CUDA(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, priority), SUCCESS);
    EXPECT_THAT(stand_in::streamPriorities(), testing::ElementsAre(0, greatest, -1, least));
}

TEST_F(StandInRules, AnUnsafeCallInvalidatesACaptureUnlessItsThreadIsRelaxed) {
    const auto allocate = [&] { return cuMemAlloc(&memory, 1); };
    EXPECT_CUDA(captureDuring(CU_STREAM_CAPTURE_MODE_GLOBAL, allocate), ERROR_STREAM_CAPTURE_INVALIDATED);
    EXPECT_CUDA(captureDuring(CU_STREAM_CAPTURE_MODE_RELAXED, allocate), SUCCESS);
    EXPECT_CUDA(captureDuring(CU_STREAM_CAPTURE_MODE_RELAXED, cuCtxSynchronize),
                ERROR_STREAM_CAPTURE_INVALIDATED);
}

} // namespace
