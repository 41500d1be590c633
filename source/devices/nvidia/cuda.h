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
    using GraphNode = struct NodeTag *;
    using GraphExec = struct ExecutableTag *;
    using Array = struct ArrayTag *;
    using AllocationHandle = uint64_t;
    using IpcHandle = std::array<char, 64>;

    // NOLINTNEXTLINE(performance-enum-size): the size is CUDA's.
    enum class DeviceAttribute : int {
        MostThreads = 1,
        MostThreadsX = 2,
        MostGroupsX = 5,
        ClockKhz = 13,
        TextureAlignment = 14,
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
        TexturePitchAlignment = 51,
        MostSurface2DWidth = 56,
        MostSurface2DHeight = 57,
        MostSurface3DWidth = 58,
        MostSurface3DHeight = 59,
        MostSurface3DDepth = 60,
        MostSurface1DLayeredWidth = 61,
        MostSurface1DLayers = 62,
        MostSurface2DLayeredWidth = 63,
        MostSurface2DLayeredHeight = 64,
        MostSurface2DLayers = 65,
        MostLinearTextureWidth = 69,
        MostTexturePitch = 72,
        Major = 75,
        ReachesPinnedAddresses = 91,
        Cooperates = 95,
        MostSharedBytes = 97,
        WritesWords = 122,
    };

    // NOLINTNEXTLINE(performance-enum-size)
    enum class FunctionAttribute : int { MostThreads = 0, LocalBytes = 3, MostDynamicSharedBytes = 8 };

    /// CUDA_MEMCPY3D.
    struct Memcpy3D {
        /// CU_MEMORYTYPE_ARRAY.
        static constexpr int inArray = 3;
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

    /// CUarray_format.
    // NOLINTNEXTLINE(performance-enum-size)
    enum class ChannelFormat : int {
        Uint8 = 0x01,
        Uint16 = 0x02,
        Uint32 = 0x03,
        Sint8 = 0x08,
        Sint16 = 0x09,
        Sint32 = 0x0a,
        Half = 0x10,
        Float = 0x20,
        Unorm8X1 = 0xc0,
        Unorm16X1 = 0xc3,
        Snorm8X1 = 0xc6,
        Snorm16X1 = 0xc9,
    };

    /// CUDA_ARRAY3D_DESCRIPTOR. A dimension that the array lacks is 0, and its layers are its depth.
    struct ArrayDescriptor {
        static constexpr unsigned isLayered = 1, hasSurfaces = 2;
        size_t width = 0, height = 0, depth = 0;
        ChannelFormat format;
        unsigned channels, flags;
    };

    /// CUDA_RESOURCE_DESC, with its union laid over itself. An array has only `start`, and the width of
    /// linear memory is in bytes.
    struct ResourceDesc {
        static constexpr int array = 0, linear = 2, pitched = 3;
        int type = array;
        void *start = nullptr;
        ChannelFormat format{};
        unsigned channels = 0;
        size_t width = 0, height = 0, pitch = 0;
        std::array<int, 22> reserved{};
        unsigned flags = 0;
    };

    /// CUDA_TEXTURE_DESC, without mipmaps and with a border of zeros.
    struct TextureDesc {
        static constexpr int wrap = 0, clamp = 1, mirror = 2, border = 3;
        static constexpr int nearest = 0, linear = 1;
        static constexpr unsigned readsIntegers = 1, isNormalized = 2, isSrgb = 0x10;
        std::array<int, 3> addressModes;
        int filter;
        unsigned flags;
        std::array<int, 21> rest{};

        bool operator==(const TextureDesc &) const = default;
    };

    /// CUDA_MEMSET_NODE_PARAMS.
    struct MemsetNodeParams {
        void *to;
        size_t pitch = 0;
        uint32_t value, valueBytes;
        size_t values, rows = 1;
    };

    /// CUDA_KERNEL_NODE_PARAMS_v1.
    struct KernelNodeParams {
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
    struct AllocationProperties {
        int type = 1, handleTypes = 0;
        Location location;
        std::array<uint64_t, 2> rest{};
    };

    /// CUmemAccessDesc.
    struct AccessDesc {
        static constexpr int none = 0, read = 1, readAndWrite = 3;
        Location by;
        int flags;
    };

    template <class... Parameters>
    using F = Function<Cuda, Parameters...>;

    F<unsigned> init{"cuInit"};
    F<int, const char **> getErrorString{"cuGetErrorString"};
    F<int *> deviceGetCount{"cuDeviceGetCount"};
    F<int *, int> deviceGet{"cuDeviceGet"};
    F<int *, DeviceAttribute, int> deviceGetAttribute{"cuDeviceGetAttribute"};
    F<char *, int, int> deviceGetName{"cuDeviceGetName"};
    F<uint8_t *, int> deviceGetUuid{"cuDeviceGetUuid"};
    F<size_t *, int> deviceTotalMem{"cuDeviceTotalMem_v2"};
    F<Context *, int> devicePrimaryCtxRetain{"cuDevicePrimaryCtxRetain"};
    F<Context> ctxPushCurrent{"cuCtxPushCurrent_v2"};
    F<Context *> ctxPopCurrent{"cuCtxPopCurrent_v2"};
    F<size_t *, int> ctxGetLimit{"cuCtxGetLimit"};
    F<int, size_t> ctxSetLimit{"cuCtxSetLimit"};

    F<void **, size_t> memAlloc{"cuMemAlloc_v2"};
    F<void *> memFree{"cuMemFree_v2"};
    F<IpcHandle *, void *> ipcGetMemHandle{"cuIpcGetMemHandle"};
    F<void **, IpcHandle, unsigned> ipcOpenMemHandle{"cuIpcOpenMemHandle_v2"};
    F<void *> ipcCloseMemHandle{"cuIpcCloseMemHandle"};
    F<void *, size_t, unsigned> memHostRegister{"cuMemHostRegister_v2"};
    F<void *> memHostUnregister{"cuMemHostUnregister"};
    F<void *, int, const void *> pointerGetAttribute{"cuPointerGetAttribute"};
    F<void **, size_t *, const void *> memGetAddressRange{"cuMemGetAddressRange_v2"};
    F<void *, const void *, size_t, Stream> memcpyAsync{"cuMemcpyAsync"};
    F<const Memcpy3D *, Stream> memcpy3DAsync{"cuMemcpy3DAsync_v2"};
    F<void *, uint8_t, size_t, Stream> memsetD8Async{"cuMemsetD8Async"};
    F<void *, uint16_t, size_t, Stream> memsetD16Async{"cuMemsetD16Async"};
    F<void *, uint32_t, size_t, Stream> memsetD32Async{"cuMemsetD32Async"};

    F<Array *, const ArrayDescriptor *> array3DCreate{"cuArray3DCreate_v2"};
    F<Array> arrayDestroy{"cuArrayDestroy"};
    F<uint64_t *, const ResourceDesc *, const TextureDesc *, const void *> texObjectCreate{
        "cuTexObjectCreate"};
    F<uint64_t> texObjectDestroy{"cuTexObjectDestroy"};
    F<uint64_t *, const ResourceDesc *> surfObjectCreate{"cuSurfObjectCreate"};
    F<uint64_t> surfObjectDestroy{"cuSurfObjectDestroy"};

    F<AllocationHandle *, size_t, const AllocationProperties *, uint64_t> memCreate{"cuMemCreate"};
    F<AllocationHandle> memRelease{"cuMemRelease"};
    F<int *, AllocationHandle, int, uint64_t> memExportToShareableHandle{"cuMemExportToShareableHandle"};
    F<AllocationHandle *, intptr_t, int> memImportFromShareableHandle{"cuMemImportFromShareableHandle"};
    F<void **, size_t, size_t, const void *, uint64_t> memAddressReserve{"cuMemAddressReserve"};
    F<void *, size_t> memAddressFree{"cuMemAddressFree"};
    F<void *, size_t, size_t, AllocationHandle, uint64_t> memMap{"cuMemMap"};
    F<void *, size_t> memUnmap{"cuMemUnmap"};
    F<void *, size_t, const AccessDesc *, size_t> memSetAccess{"cuMemSetAccess"};

    F<Module *, const char *, unsigned, const int *, void **> moduleLoadDataEx{"cuModuleLoadDataEx"};
    F<Module> moduleUnload{"cuModuleUnload"};
    F<Kernel *, Module, const char *> moduleGetFunction{"cuModuleGetFunction"};
    F<uint64_t *, size_t *, Module, const char *> moduleGetGlobal{"cuModuleGetGlobal_v2"};
    F<int *, FunctionAttribute, Kernel> funcGetAttribute{"cuFuncGetAttribute"};
    F<Kernel, FunctionAttribute, int> funcSetAttribute{"cuFuncSetAttribute"};
    F<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
      const void *const *, void **>
        launchKernel{"cuLaunchKernel"};
    F<Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
      const void *const *>
        launchCooperativeKernel{"cuLaunchCooperativeKernel"};

    F<Stream *, unsigned, int> streamCreateWithPriority{"cuStreamCreateWithPriority"};
    F<Stream> streamDestroy{"cuStreamDestroy_v2"};
    F<Stream> streamQuery{"cuStreamQuery"};
    F<Stream, const uint64_t *, uint64_t, unsigned> streamWaitValue64{"cuStreamWaitValue64_v2"};
    F<Stream> streamSynchronize{"cuStreamSynchronize"};
    F<Stream, uint64_t *, uint64_t, unsigned> streamWriteValue64{"cuStreamWriteValue64_v2"};

    F<int *> threadExchangeStreamCaptureMode{"cuThreadExchangeStreamCaptureMode"};

    F<Graph *, unsigned> graphCreate{"cuGraphCreate"};
    F<Graph> graphDestroy{"cuGraphDestroy"};
    F<GraphNode *, Graph, const GraphNode *, size_t, const KernelNodeParams *> graphAddKernelNode{
        "cuGraphAddKernelNode"};
    F<GraphNode *, Graph, const GraphNode *, size_t, const Memcpy3D *, Context> graphAddMemcpyNode{
        "cuGraphAddMemcpyNode"};
    F<GraphNode *, Graph, const GraphNode *, size_t, const MemsetNodeParams *, Context> graphAddMemsetNode{
        "cuGraphAddMemsetNode"};
    F<GraphExec *, Graph, uint64_t> graphInstantiateWithFlags{"cuGraphInstantiateWithFlags"};
    F<GraphExec, GraphNode, const KernelNodeParams *> graphExecKernelNodeSetParams{
        "cuGraphExecKernelNodeSetParams"};
    F<GraphExec> graphExecDestroy{"cuGraphExecDestroy"};
    F<GraphExec, Stream> graphLaunch{"cuGraphLaunch"};
};

const Cuda &cuda();

} // namespace nadir::nvidia
