// The part of the CUDA driver API that Nadir uses. Addresses are pointers here, which have the size of
// CUdeviceptr.
#pragma once

#include "devices/nvidia/library.h"

#include <array>

namespace nadir::nvidia {

struct Cuda {
    static constexpr const char *file = "libcuda.so.1";
    [[noreturn]] static void fail(const char *function, int result);

    static constexpr int notReady = 600;

    using Context = struct ContextTag *;
    using Module = struct ModuleTag *;
    using Kernel = struct KernelTag *;
    using Stream = struct StreamTag *;
    using Event = struct EventTag *;
    using Pool = struct PoolTag *;

    // NOLINTNEXTLINE(performance-enum-size): the size is CUDA's.
    enum class Fact : int {
        MostThreads = 1,
        MostThreadsX = 2,
        MostGroupsX = 5,
        ClockKhz = 13,
        Multiprocessors = 16,
        IsIntegrated = 18,
        HasEcc = 32,
        PciBus = 33,
        PciDevice = 34,
        MemoryClockKhz = 36,
        BusWidth = 37,
        CacheBytes = 38,
        ThreadsInMultiprocessor = 39,
        PciDomain = 50,
        Major = 75,
        MostSharedBytes = 97,
    };

    // NOLINTNEXTLINE(performance-enum-size)
    enum class KernelFact : int { MostThreads = 0, LocalBytes = 3, MostDynamicSharedBytes = 8 };

    /// CUDA_MEMCPY2D.
    struct Rectangle {
        struct Side {
            size_t x = 0, y = 0;
            /// CU_MEMORYTYPE_UNIFIED.
            int type = 4;
            const void *host = nullptr;
            const void *address = nullptr;
            void *array = nullptr;
            size_t pitch = 0;
        };
        Side from, to;
        size_t width, height;
    };

    /// CUmemPoolProps, for pinned memory of a device.
    struct PoolProperties {
        int allocationType = 1, handleTypes = 0, locationType = 1, device;
        std::array<uint64_t, 9> rest{};
    };

    template <class... Parameters>
    using F = Function<Cuda, Parameters...>;

    F<unsigned> init{"cuInit"};
    F<int, const char **> errorText{"cuGetErrorString"};
    F<int *> countDevices{"cuDeviceGetCount"};
    F<int *, int> device{"cuDeviceGet"};
    F<int *, Fact, int> fact{"cuDeviceGetAttribute"};
    F<char *, int, int> name{"cuDeviceGetName"};
    F<uint8_t *, int> uuid{"cuDeviceGetUuid"};
    F<size_t *, int> totalBytes{"cuDeviceTotalMem_v2"};
    F<Context *, int> retainContext{"cuDevicePrimaryCtxRetain"};
    F<Context> pushContext{"cuCtxPushCurrent_v2"};
    F<Context *> popContext{"cuCtxPopCurrent_v2"};

    F<Pool *, const PoolProperties *> createPool{"cuMemPoolCreate"};
    F<Pool, int, void *> setPoolFact{"cuMemPoolSetAttribute"};
    F<void **, size_t, Pool, Stream> allocate{"cuMemAllocFromPoolAsync"};
    F<void *, Stream> free{"cuMemFreeAsync"};
    F<void *, size_t, unsigned> pin{"cuMemHostRegister_v2"};
    F<void *> unpin{"cuMemHostUnregister"};
    F<void *, int, const void *> pointerFact{"cuPointerGetAttribute"};
    F<void **, size_t *, const void *> rangeOf{"cuMemGetAddressRange_v2"};
    F<void *, const void *, size_t, Stream> copy{"cuMemcpyAsync"};
    F<const Rectangle *, Stream> copyRectangle{"cuMemcpy2DAsync_v2"};
    F<void *, uint8_t, size_t, Stream> fillBytes{"cuMemsetD8Async"};
    F<void *, uint32_t, size_t, Stream> fillWords{"cuMemsetD32Async"};

    F<Module *, const char *, unsigned, const int *, void **> loadModule{"cuModuleLoadDataEx"};
    F<Module> unloadModule{"cuModuleUnload"};
    F<Kernel *, Module, const char *> findKernel{"cuModuleGetFunction"};
    F<uint64_t *, size_t *, Module, const char *> findVariable{"cuModuleGetGlobal_v2"};
    F<int *, KernelFact, Kernel> kernelFact{"cuFuncGetAttribute"};
    F<Kernel, KernelFact, int> setKernelFact{"cuFuncSetAttribute"};
    F<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
      const void *const *, void **>
        launch{"cuLaunchKernel"};

    F<Stream *, unsigned> createStream{"cuStreamCreate"};
    F<Stream> destroyStream{"cuStreamDestroy_v2"};
    F<Stream> queryStream{"cuStreamQuery"};
    F<Stream> finishStream{"cuStreamSynchronize"};
    F<Event *, unsigned> createEvent{"cuEventCreate"};
    F<Event> destroyEvent{"cuEventDestroy_v2"};
    F<Event, Stream> recordEvent{"cuEventRecord"};
    F<Event> queryEvent{"cuEventQuery"};
};

static_assert(sizeof(Cuda::Rectangle) == 128 && sizeof(Cuda::PoolProperties) == 88);

const Cuda &cuda();

} // namespace nadir::nvidia
