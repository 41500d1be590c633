// Operations as CUDA takes them, for a stream or for a graph.
#pragma once

#include "backend/command.h"
#include "compiler/ptx_module.h"
#include "devices/nvidia/images/image.h"
#include "devices/nvidia/kernels/program.h"

#include <cstring>

namespace nadir::nvidia {

inline const LoadedKernel &kernelOf(const backend::Launch &launch) {
    return *static_cast<const LoadedKernel *>(launch.code);
}

/// It points into itself and into the launch.
struct KernelCall {
    explicit KernelCall(const backend::Launch &launch)
        : facts{.globalOffset = launch.globalOffset,
                .stackBytes = kernelOf(launch).stackBytes,
                .leastDimensions = launch.leastDimensions},
          imageSlots(imageSlotsFor(launch, kernelOf(launch).imageUses)),
          parameters{&facts, launch.arguments.data(), imageSlots.data()},
          call{(imageSlots.empty() ? kernelOf(launch).general : kernelOf(launch).direct)
                   .handleFor(launch.groupSize),
               launch.groupCount, launch.groupSize, launch.localBytes, parameters.data()} {}
    KernelCall(const KernelCall &) = delete;
    KernelCall &operator=(const KernelCall &) = delete;
    ~KernelCall() = default;

    bool isEmpty() const { return std::ranges::count(call.groups, 0) != 0; }

    compiler::PtxLaunch facts;
    ImageSlots imageSlots;
    std::array<const void *, 3> parameters;
    Cuda::KernelNodeParams call;
};

/// Nothing unless the pattern repeats a value of 1, 2 or 4 bytes, to which the memory is aligned.
inline std::optional<Cuda::MemsetNodeParams> memsetParamsFor(const backend::Fill &fill) {
    const std::vector<std::byte> &pattern = fill.pattern;
    for (const uint32_t bytes : {1, 2, 4}) {
        if (pattern.size() % bytes != 0 || reinterpret_cast<uintptr_t>(fill.to) % bytes != 0 ||
            !std::equal(pattern.begin() + bytes, pattern.end(), pattern.begin()))
            continue;
        Cuda::MemsetNodeParams filling{.to = fill.to, .valueBytes = bytes, .values = fill.size / bytes};
        std::memcpy(&filling.value, pattern.data(), bytes);
        return filling;
    }
    return std::nullopt;
}

} // namespace nadir::nvidia
