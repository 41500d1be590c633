// The part of the CUDA driver API that Nadir uses. Addresses are pointers here, which have the size of
// CUdeviceptr.
#pragma once

#include "devices/nvidia/library.h"

#include <array>

namespace nadir::nvidia {

struct Cuda {
    static const char *file() { return "libcuda.so.1"; }
    [[noreturn]] static void fail(const char *function, int result);

    static constexpr int invalidValue = 1, outOfMemory = 2, notReady = 600, notSupported = 801;
    static constexpr int notInitialized = 3;

    /// CU_STREAM_WAIT_VALUE_GEQ.
    static constexpr unsigned streamWaitValueGeq = 0;
    /// CU_LIMIT_STACK_SIZE.
    static constexpr int stackSizeLimit = 0;

    /// CU_STREAM_CAPTURE_MODE_RELAXED.
    static constexpr int streamCaptureModeRelaxed = 2;

    using Context = struct ContextTag *;
    using Module = struct ModuleTag *;
    using Kernel = struct KernelTag *;
    using Stream = struct StreamTag *;
    using Graph = struct GraphTag *;
    using Node = struct NodeTag *;
    using Executable = struct ExecutableTag *;
    using Physical = uint64_t;
    using IpcHandle = std::array<char, 64>;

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
        ReachesPinnedAddresses = 91,
        Cooperates = 95,
        MostSharedBytes = 97,
        WritesWords = 122,
    };

    // NOLINTNEXTLINE(performance-enum-size)
    enum class KernelFact : int { MostThreads = 0, LocalBytes = 3, MostDynamicSharedBytes = 8 };

    /// CUDA_MEMCPY3D.
    struct Box {
        struct Side {
            size_t x = 0, y = 0, z = 0, level = 0;
            /// CU_MEMORYTYPE_UNIFIED.
            int type = 4;
            const void *host = nullptr;
            const void *address = nullptr;
            void *array = nullptr, *reserved = nullptr;
            size_t pitch = 0, rows = 0;
        };
        Side from, to;
        size_t width, height = 1, depth = 1;
    };

    /// CUDA_MEMSET_NODE_PARAMS.
    struct Filling {
        void *to;
        size_t pitch = 0;
        uint32_t value, valueBytes;
        size_t values, rows = 1;
    };

    /// CUDA_KERNEL_NODE_PARAMS_v1.
    struct Call {
        Kernel kernel;
        std::array<unsigned, 3> groups, groupSize;
        unsigned sharedBytes;
        const void *const *parameters;
        void **extra = nullptr;
    };

    /// CUmemLocation.
    struct Location {
        static constexpr int onDevice = 1, onHostNode = 3;
        int type, number;
    };

    /// CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR.
    static constexpr int byDescriptor = 1;

    /// CUmemAllocationProp, for memory that never moves.
    struct PhysicalProperties {
        int type = 1, handleTypes = 0;
        Location location;
        std::array<uint64_t, 2> rest{};
    };

    /// CUmemAccessDesc.
    struct Access {
        static constexpr int none = 0, read = 1, readAndWrite = 3;
        Location by;
        int flags;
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
    F<> finishContext{"cuCtxSynchronize"};
    F<size_t *, int> getLimit{"cuCtxGetLimit"};
    F<int, size_t> setLimit{"cuCtxSetLimit"};

    F<void **, size_t> allocate{"cuMemAlloc_v2"};
    F<void *> free{"cuMemFree_v2"};
    F<IpcHandle *, void *> exportAllocation{"cuIpcGetMemHandle"};
    F<void **, IpcHandle, unsigned> openAllocation{"cuIpcOpenMemHandle_v2"};
    F<void *> closeAllocation{"cuIpcCloseMemHandle"};
    F<void *, size_t, unsigned> pin{"cuMemHostRegister_v2"};
    F<void *> unpin{"cuMemHostUnregister"};
    F<void *, int, const void *> pointerFact{"cuPointerGetAttribute"};
    F<void **, size_t *, const void *> rangeOf{"cuMemGetAddressRange_v2"};
    F<void *, const void *, size_t, Stream> copy{"cuMemcpyAsync"};
    F<const Box *, Stream> copyBox{"cuMemcpy3DAsync_v2"};
    F<void *, uint8_t, size_t, Stream> fillBytes{"cuMemsetD8Async"};
    F<void *, uint16_t, size_t, Stream> fillPairs{"cuMemsetD16Async"};
    F<void *, uint32_t, size_t, Stream> fillWords{"cuMemsetD32Async"};

    F<Physical *, size_t, const PhysicalProperties *, uint64_t> createPhysical{"cuMemCreate"};
    F<Physical> releasePhysical{"cuMemRelease"};
    F<int *, Physical, int, uint64_t> exportPhysical{"cuMemExportToShareableHandle"};
    F<Physical *, intptr_t, int> importPhysical{"cuMemImportFromShareableHandle"};
    F<void **, size_t, size_t, const void *, uint64_t> reserve{"cuMemAddressReserve"};
    F<void *, size_t> unreserve{"cuMemAddressFree"};
    F<void *, size_t, size_t, Physical, uint64_t> map{"cuMemMap"};
    F<void *, size_t> unmap{"cuMemUnmap"};
    F<void *, size_t, const Access *, size_t> setAccess{"cuMemSetAccess"};

    F<Module *, const char *, unsigned, const int *, void **> loadModule{"cuModuleLoadDataEx"};
    F<Module> unloadModule{"cuModuleUnload"};
    F<Kernel *, Module, const char *> findKernel{"cuModuleGetFunction"};
    F<uint64_t *, size_t *, Module, const char *> findVariable{"cuModuleGetGlobal_v2"};
    F<int *, KernelFact, Kernel> kernelFact{"cuFuncGetAttribute"};
    F<Kernel, KernelFact, int> setKernelFact{"cuFuncSetAttribute"};
    F<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
      const void *const *, void **>
        launch{"cuLaunchKernel"};
    F<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
      const void *const *>
        launchTogether{"cuLaunchCooperativeKernel"};

    F<Stream *, unsigned, int> createStream{"cuStreamCreateWithPriority"};
    F<Stream> destroyStream{"cuStreamDestroy_v2"};
    F<Stream> queryStream{"cuStreamQuery"};
    F<Stream, const uint64_t *, uint64_t, unsigned> streamWaitValue64{"cuStreamWaitValue64_v2"};
    F<Stream> finishStream{"cuStreamSynchronize"};
    F<Stream, uint64_t *, uint64_t, unsigned> writeWord{"cuStreamWriteValue64_v2"};

    F<int *> threadExchangeStreamCaptureMode{"cuThreadExchangeStreamCaptureMode"};

    F<Graph *, unsigned> createGraph{"cuGraphCreate"};
    F<Graph> destroyGraph{"cuGraphDestroy"};
    F<Node *, Graph, const Node *, size_t, const Call *> addCall{"cuGraphAddKernelNode"};
    F<Node *, Graph, const Node *, size_t, const Box *, Context> addCopy{"cuGraphAddMemcpyNode"};
    F<Node *, Graph, const Node *, size_t, const Filling *, Context> addFilling{"cuGraphAddMemsetNode"};
    F<Executable *, Graph, uint64_t> instantiate{"cuGraphInstantiateWithFlags"};
    F<Executable, Node, const Call *> graphExecKernelNodeSetParams{"cuGraphExecKernelNodeSetParams"};
    F<Executable> destroyExecutable{"cuGraphExecDestroy"};
    F<Executable, Stream> execute{"cuGraphLaunch"};
};

const Cuda &cuda();

} // namespace nadir::nvidia
