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
SAME_PLACE(Cuda::Memcpy3D, from.z, CUDA_MEMCPY3D, srcZ);
SAME_PLACE(Cuda::Memcpy3D, to.array, CUDA_MEMCPY3D, dstArray);
SAME_PLACE(Cuda::ArrayDescriptor, depth, CUDA_ARRAY3D_DESCRIPTOR, Depth);
SAME_PLACE(Cuda::ArrayDescriptor, channels, CUDA_ARRAY3D_DESCRIPTOR, NumChannels);
SAME_PLACE(Cuda::ArrayDescriptor, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags);
SAME_PLACE(Cuda::ResourceDesc, start, CUDA_RESOURCE_DESC, res.array.hArray);
SAME_PLACE(Cuda::ResourceDesc, format, CUDA_RESOURCE_DESC, res.linear.format);
SAME_PLACE(Cuda::ResourceDesc, width, CUDA_RESOURCE_DESC, res.linear.sizeInBytes);
SAME_PLACE(Cuda::ResourceDesc, channels, CUDA_RESOURCE_DESC, res.pitch2D.numChannels);
SAME_PLACE(Cuda::ResourceDesc, pitch, CUDA_RESOURCE_DESC, res.pitch2D.pitchInBytes);
SAME_PLACE(Cuda::ResourceDesc, flags, CUDA_RESOURCE_DESC, flags);
SAME_PLACE(Cuda::TextureDesc, filter, CUDA_TEXTURE_DESC, filterMode);
SAME_PLACE(Cuda::TextureDesc, flags, CUDA_TEXTURE_DESC, flags);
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

SAME_VALUE(Cuda::Memcpy3D::inArray, CU_MEMORYTYPE_ARRAY);
SAME_VALUE(Cuda::ArrayDescriptor::isLayered, CUDA_ARRAY3D_LAYERED);
SAME_VALUE(Cuda::ArrayDescriptor::hasSurfaces, CUDA_ARRAY3D_SURFACE_LDST);
SAME_VALUE(Cuda::ResourceDesc::array, CU_RESOURCE_TYPE_ARRAY);
SAME_VALUE(Cuda::ResourceDesc::linear, CU_RESOURCE_TYPE_LINEAR);
SAME_VALUE(Cuda::ResourceDesc::pitched, CU_RESOURCE_TYPE_PITCH2D);
SAME_VALUE(Cuda::TextureDesc::wrap, CU_TR_ADDRESS_MODE_WRAP);
SAME_VALUE(Cuda::TextureDesc::clamp, CU_TR_ADDRESS_MODE_CLAMP);
SAME_VALUE(Cuda::TextureDesc::mirror, CU_TR_ADDRESS_MODE_MIRROR);
SAME_VALUE(Cuda::TextureDesc::border, CU_TR_ADDRESS_MODE_BORDER);
SAME_VALUE(Cuda::TextureDesc::nearest, CU_TR_FILTER_MODE_POINT);
SAME_VALUE(Cuda::TextureDesc::linear, CU_TR_FILTER_MODE_LINEAR);
SAME_VALUE(Cuda::TextureDesc::readsIntegers, CU_TRSF_READ_AS_INTEGER);
SAME_VALUE(Cuda::TextureDesc::isNormalized, CU_TRSF_NORMALIZED_COORDINATES);
SAME_VALUE(Cuda::TextureDesc::isSrgb, CU_TRSF_SRGB);
SAME_VALUE(Cuda::ChannelFormat::Uint8, CU_AD_FORMAT_UNSIGNED_INT8);
SAME_VALUE(Cuda::ChannelFormat::Uint16, CU_AD_FORMAT_UNSIGNED_INT16);
SAME_VALUE(Cuda::ChannelFormat::Uint32, CU_AD_FORMAT_UNSIGNED_INT32);
SAME_VALUE(Cuda::ChannelFormat::Sint8, CU_AD_FORMAT_SIGNED_INT8);
SAME_VALUE(Cuda::ChannelFormat::Sint16, CU_AD_FORMAT_SIGNED_INT16);
SAME_VALUE(Cuda::ChannelFormat::Sint32, CU_AD_FORMAT_SIGNED_INT32);
SAME_VALUE(Cuda::ChannelFormat::Half, CU_AD_FORMAT_HALF);
SAME_VALUE(Cuda::ChannelFormat::Float, CU_AD_FORMAT_FLOAT);
SAME_VALUE(Cuda::ChannelFormat::Unorm8X1, CU_AD_FORMAT_UNORM_INT8X1);
SAME_VALUE(Cuda::ChannelFormat::Unorm16X1, CU_AD_FORMAT_UNORM_INT16X1);
SAME_VALUE(Cuda::ChannelFormat::Snorm8X1, CU_AD_FORMAT_SNORM_INT8X1);
SAME_VALUE(Cuda::ChannelFormat::Snorm16X1, CU_AD_FORMAT_SNORM_INT16X1);

} // namespace
