#pragma once

#include "common/kernels/kernel_text.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// Where one kernel at a time leaves what it prints (compiler::PtxLaunch::output). Its users have a Gpu::Use.
class KernelOutput {
public:
    KernelOutput(Gpu &gpu, Cuda::Stream stream);

    uint64_t address() const { return reinterpret_cast<uintptr_t>(memory_->data()); }

    /// Once the kernel has ended: writes its text, and has the stream empty the buffer. A failed assertion
    /// aborts.
    backend::KernelFault drain(Cuda::Stream stream) const;

private:
    const Gpu &gpu_;
    const std::shared_ptr<backend::Block> memory_;
};

} // namespace nadir::nvidia
