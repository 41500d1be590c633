// Times launches and copies through Nadir and through the bare CUDA driver API, in turns, in one process.

#include "zello_common.h"

#include <cuda.h>
#include <fmt/format.h>
#include <nadir/intel_extensions.h>

#include <algorithm>
#include <array>
#include <chrono>

#define CHECK_CUDA(call) zello::require((call) == CUDA_SUCCESS, #call " to succeed")

namespace {

using Action = std::function<void()>;
using zello::forever;

constexpr unsigned batch = 1000;

/// The median seconds of each, over ten turns of 20 ms.
std::array<double, 2> timeInTurns(const std::array<Action, 2> &actions) {
    using Clock = std::chrono::steady_clock;
    std::array<std::vector<double>, 2> times;
    for (size_t turn = 0; turn < 22; ++turn) {
        for (const auto end = Clock::now() + std::chrono::milliseconds(20); Clock::now() < end;) {
            const auto start = Clock::now();
            actions[turn % 2]();
            if (turn >= 2)
                times[turn % 2].push_back(std::chrono::duration<double>(Clock::now() - start).count());
        }
    }
    for (std::vector<double> &seconds : times)
        std::ranges::sort(seconds);
    return {times[0][times[0].size() / 2], times[1][times[1].size() / 2]};
}

class Comparison {
public:
    Comparison() {
        CUcontext context = nullptr;
        CHECK_CUDA(cuInit(0));
        CHECK_CUDA(cuDevicePrimaryCtxRetain(&context, 0));
        CHECK_CUDA(cuCtxSetCurrent(context));
        CHECK_CUDA(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
        CUmodule module = nullptr;
        CHECK_CUDA(cuModuleLoadData(
            &module, ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry empty() { ret; }"));
        CHECK_CUDA(cuModuleGetFunction(&function_, module, "empty"));
    }

    void launches() const {
        const auto compare = [](const char *what, unsigned count, const Action &own, const Action &peer) {
            const auto [ours, theirs] = timeInTurns({own, peer});
            fmt::print("| {} | {:.2f} µs | {:.2f} µs | {:.2f}× the time |\n", what, 1e6 * ours / count,
                       1e6 * theirs / count, ours / theirs);
        };
        compare("Launch and wait", 1, [&] { launchAndWait(1); }, [&] { launchAndWaitInCuda(1); });
        const auto pool = session_.createEventPool(1);
        const auto event = zello::createEvent(pool, 0);
        compare(
            "Launch and wait for its event", 1,
            [&] {
                launch(list_, event);
                CHECK(zeEventHostSynchronize(event, forever));
                CHECK(zeEventHostReset(event));
            },
            [&] { launchAndWaitInCuda(1); });
        compare(
            "A launch among 1,000", batch, [&] { launchAndWait(batch); },
            [&] { launchAndWaitInCuda(batch); });

        auto recorded = session_.createList(zello::Group::Compute);
        for (unsigned i = 0; i < batch; ++i)
            launch(recorded);
        CHECK(zeCommandListClose(recorded));
        const auto queue = session_.createQueue(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
        CUgraphExec graph = captureBatch();
        compare(
            "A launch in a recorded list or graph of 1,000", batch,
            [&] { CHECK(zeCommandQueueExecuteCommandLists(queue, 1, recorded.address(), nullptr)); },
            [&] {
                CHECK_CUDA(cuGraphLaunch(graph, stream_));
                CHECK_CUDA(cuStreamSynchronize(stream_));
            });
    }

    void copies(size_t bytes) const {
        struct Place {
            const char *name;
            void *own;
            void *peer;
        };
        const auto onDevice = session_.allocate<char>(ZE_MEMORY_TYPE_DEVICE, 2 * bytes);
        const auto onHost = session_.allocate<char>(ZE_MEMORY_TYPE_HOST, bytes);
        std::vector<char> ordinary(bytes, 1);
        CUdeviceptr allocation = 0;
        CHECK_CUDA(cuMemAlloc(&allocation, 2 * bytes));
        const Place device{"device", onDevice.get(), std::bit_cast<void *>(allocation)};
        const Place second{"device", onDevice.get() + bytes, std::bit_cast<void *>(allocation + bytes)};
        const Place plain{"plain", ordinary.data(), ordinary.data()};
        Place host{"host", onHost.get(), nullptr};
        CHECK_CUDA(cuMemAllocHost(&host.peer, bytes));
        std::vector<char> own(bytes, 1), peers(bytes, 1);
        const Place imported{"imported", own.data(), peers.data()};
        CHECK(reinterpret_cast<decltype(zexDriverImportExternalPointer) *>(zello::findFunction(
            session_.driver, "zexDriverImportExternalPointer"))(session_.driver, own.data(), bytes));
        CHECK_CUDA(cuMemHostRegister(peers.data(), bytes, 0));
        for (const auto &way : {std::pair(host, device),
                                {device, host},
                                {device, second},
                                {plain, device},
                                {device, plain},
                                {imported, device},
                                {device, imported}}) {
            const Place &from = way.first;
            const Place &to = way.second;
            const auto [ours, theirs] = timeInTurns(
                {[&] {
                     CHECK(
                         zeCommandListAppendMemoryCopy(list_, to.own, from.own, bytes, nullptr, 0, nullptr));
                     CHECK(zeCommandListHostSynchronize(list_, forever));
                 },
                 [&] {
                     CHECK_CUDA(cuMemcpyAsync(std::bit_cast<CUdeviceptr>(to.peer),
                                              std::bit_cast<CUdeviceptr>(from.peer), bytes, stream_));
                     CHECK_CUDA(cuStreamSynchronize(stream_));
                 }});
            const double gigabytes = static_cast<double>(bytes) / 1e9;
            fmt::print("| Copy {} MiB, {} to {} | {:.1f} GB/s | {:.1f} GB/s | {:.0f}% of the speed |\n",
                       bytes >> 20, from.name, to.name, gigabytes / ours, gigabytes / theirs,
                       100 * theirs / ours);
        }
        CHECK(reinterpret_cast<decltype(zexDriverReleaseImportedPointer) *>(zello::findFunction(
            session_.driver, "zexDriverReleaseImportedPointer"))(session_.driver, own.data()));
        CHECK_CUDA(cuMemHostUnregister(peers.data()));
        CHECK_CUDA(cuMemFreeHost(host.peer));
        CHECK_CUDA(cuMemFree(allocation));
    }

private:
    void launch(ze_command_list_handle_t list, ze_event_handle_t signal = nullptr) const {
        const ze_group_count_t one{1, 1, 1};
        CHECK(zeCommandListAppendLaunchKernel(list, kernel_, &one, signal, 0, nullptr));
    }

    void launchAndWait(unsigned count) const {
        for (unsigned i = 0; i < count; ++i)
            launch(list_);
        CHECK(zeCommandListHostSynchronize(list_, forever));
    }

    void launchInCuda(unsigned count) const {
        for (unsigned i = 0; i < count; ++i)
            if (cuLaunchKernel(function_, 1, 1, 1, 1, 1, 1, 0, stream_, nullptr, nullptr) != CUDA_SUCCESS)
                throw std::runtime_error("cuLaunchKernel has failed");
    }

    void launchAndWaitInCuda(unsigned count) const {
        launchInCuda(count);
        if (cuStreamSynchronize(stream_) != CUDA_SUCCESS)
            throw std::runtime_error("cuStreamSynchronize has failed");
    }

    CUgraphExec captureBatch() const {
        CUgraph graph = nullptr;
        CUgraphExec executable = nullptr;
        CHECK_CUDA(cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_RELAXED));
        launchInCuda(batch);
        CHECK_CUDA(cuStreamEndCapture(stream_, &graph));
        CHECK_CUDA(cuGraphInstantiate(&executable, graph, 0));
        return executable;
    }

    const zello::Session session_;
    const zello::Owned<ze_module_handle_t> module_ = session_.createModule("suite");
    const zello::Owned<ze_kernel_handle_t> kernel_ = zello::createKernel(module_, "empty");
    const zello::Owned<ze_command_list_handle_t> list_ =
        session_.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    CUstream stream_ = nullptr;
    CUfunction function_ = nullptr;
};

} // namespace

int main() try {
    const Comparison comparison;
    fmt::print("| What | Nadir | CUDA | Nadir has |\n|---|---:|---:|---:|\n");
    comparison.launches();
    for (const size_t mebibytes : {4, 256})
        comparison.copies(mebibytes << 20);
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
