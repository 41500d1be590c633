#include "launches.h"

#include "contexts.h"
#include "devices.h"
#include "kernels.h"
#include "modules.h"

#include <utility>

namespace stand_in {
namespace {

/// The attributes for y and z follow that for x.
void requireWithin(const Extent &extent, CUdevice_attribute limitOfX) {
    for (int dimension = 0; dimension < 3; ++dimension) {
        const uint32_t limit =
            attributeOf(currentContext()->device, static_cast<CUdevice_attribute>(limitOfX + dimension));
        require(extent.at(dimension) != 0 && extent.at(dimension) <= limit);
    }
}

} // namespace

Work makeLaunch(const CUDA_KERNEL_NODE_PARAMS_v1 &launch) {
    const auto function = Functions::find(launch.func);
    require(function->context == currentContext(), CUDA_ERROR_INVALID_HANDLE);
    Grid grid{.groupCount = {launch.gridDimX, launch.gridDimY, launch.gridDimZ},
              .groupSize = {launch.blockDimX, launch.blockDimY, launch.blockDimZ}};
    requireWithin(grid.groupCount, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
    requireWithin(grid.groupSize, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
    require(std::cmp_less_equal(
        launch.blockDimX * launch.blockDimY * launch.blockDimZ,
        attributeOf(currentContext()->device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)));
    require(std::cmp_less_equal(launch.sharedMemBytes, function->maxDynamicSharedBytes.load()));
    require(launch.kernelParams != nullptr && launch.extra == nullptr);
    const KernelBody body = findKernelBody(function->name);
    if (body == nullptr)
        failUnsupported("the kernel " + function->name +
                        "; add it to tests/nvidia/stand_in/cuda/kernels.cpp");
    for (const size_t bytes : function->parameterBytes) {
        const auto *value = static_cast<const std::byte *>(launch.kernelParams[grid.parameters.size()]);
        grid.parameters.emplace_back(value, value + bytes);
    }
    return [body, grid = std::move(grid), code = std::weak_ptr(function)] {
        // A graph may outlive the module of its kernel.
        require(!code.expired(), CUDA_ERROR_ILLEGAL_INSTRUCTION);
        body(grid);
    };
}

} // namespace stand_in

using namespace stand_in;

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **extra) {
    return callInContext([&] {
        submit(stream, makeLaunch({function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes,
                                   parameters, extra}));
    });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                                   unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                                   CUstream stream, void **parameters) {
    return callInContext([&] {
        const Work launch = makeLaunch(
            {function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, parameters, nullptr});
        // Here a multiprocessor holds one block at a time.
        require(std::cmp_less_equal(
                    uint64_t{gridX} * gridY * gridZ,
                    attributeOf(currentContext()->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
                CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
        submit(stream, launch);
    });
}
