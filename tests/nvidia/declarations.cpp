// The driver declares what it uses of CUDA itself. This compiles only if those declarations agree with
// NVIDIA's. NVML's are held to theirs by the stand-in.

#include "devices/nvidia/cuda.h"

#include <cuda.h>

namespace {

using nadir::nvidia::Cuda;

#define SAME_PLACE(Ours, ours, Theirs, theirs)                                                               \
    static_assert(sizeof(Ours) == sizeof(Theirs) && offsetof(Ours, ours) == offsetof(Theirs, theirs))
#define SAME_VALUE(ours, theirs) static_assert(static_cast<int>(ours) == static_cast<int>(theirs))

SAME_PLACE(Cuda::Memcpy3D, from.type, CUDA_MEMCPY3D, srcMemoryType);
SAME_PLACE(Cuda::Memcpy3D, from.address, CUDA_MEMCPY3D, srcDevice);
SAME_PLACE(Cuda::Memcpy3D, from.pitch, CUDA_MEMCPY3D, srcPitch);
SAME_PLACE(Cuda::Memcpy3D, from.rows, CUDA_MEMCPY3D, srcHeight);
SAME_PLACE(Cuda::Memcpy3D, to.address, CUDA_MEMCPY3D, dstDevice);
SAME_PLACE(Cuda::Memcpy3D, width, CUDA_MEMCPY3D, WidthInBytes);
SAME_PLACE(Cuda::Memcpy3D, depth, CUDA_MEMCPY3D, Depth);
SAME_PLACE(Cuda::MemsetNodeParams, value, CUDA_MEMSET_NODE_PARAMS, value);
SAME_PLACE(Cuda::MemsetNodeParams, valueBytes, CUDA_MEMSET_NODE_PARAMS, elementSize);
SAME_PLACE(Cuda::MemsetNodeParams, values, CUDA_MEMSET_NODE_PARAMS, width);
SAME_PLACE(Cuda::KernelNodeParams, groupSize, CUDA_KERNEL_NODE_PARAMS_v1, blockDimX);
SAME_PLACE(Cuda::KernelNodeParams, sharedBytes, CUDA_KERNEL_NODE_PARAMS_v1, sharedMemBytes);
SAME_PLACE(Cuda::KernelNodeParams, parameters, CUDA_KERNEL_NODE_PARAMS_v1, kernelParams);
SAME_PLACE(Cuda::AllocationProperties, handleTypes, CUmemAllocationProp, requestedHandleTypes);
SAME_PLACE(Cuda::AllocationProperties, location.number, CUmemAllocationProp, location.id);
SAME_PLACE(Cuda::AccessDesc, flags, CUmemAccessDesc, flags);
static_assert(sizeof(Cuda::IpcHandle) == sizeof(CUipcMemHandle));

SAME_VALUE(Cuda::invalidValue, CUDA_ERROR_INVALID_VALUE);
SAME_VALUE(Cuda::outOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
SAME_VALUE(Cuda::notInitialized, CUDA_ERROR_NOT_INITIALIZED);
SAME_VALUE(Cuda::notReady, CUDA_ERROR_NOT_READY);
SAME_VALUE(Cuda::notSupported, CUDA_ERROR_NOT_SUPPORTED);
SAME_VALUE(Cuda::DeviceAttribute::MostThreads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME_VALUE(Cuda::DeviceAttribute::MostThreadsX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
SAME_VALUE(Cuda::FunctionAttribute::MostThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME_VALUE(Cuda::FunctionAttribute::LocalBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
SAME_VALUE(Cuda::FunctionAttribute::MostDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME_VALUE(Cuda::Memcpy3D::Side{}.type, CU_MEMORYTYPE_UNIFIED);
SAME_VALUE(Cuda::AllocationProperties{}.type, CU_MEM_ALLOCATION_TYPE_PINNED);
SAME_VALUE(Cuda::Location::onDevice, CU_MEM_LOCATION_TYPE_DEVICE);
SAME_VALUE(Cuda::Location::onHostNode, CU_MEM_LOCATION_TYPE_HOST_NUMA);
SAME_VALUE(Cuda::streamCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME_VALUE(Cuda::byDescriptor, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
SAME_VALUE(Cuda::AccessDesc::read, CU_MEM_ACCESS_FLAGS_PROT_READ);
SAME_VALUE(Cuda::AccessDesc::readAndWrite, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);

} // namespace
