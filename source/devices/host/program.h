#pragma once

#include "backend/launch.h"
#include "compiler/client.h"
#include "compiler/host_image.h"
#include "compiler/host_isa.h"
#include "os_interface/memory.h"

namespace nadir::host {

/// The compiler's image, in executable memory.
class Program final : public backend::Program {
public:
    explicit Program(compiler::HostImage image);

    std::span<const backend::KernelInfo> kernels() const override { return kernels_; }

    /// How to run a launch. A thread's scratch holds the group's local memory, then its frames.
    struct Plan {
        compiler::HostEntry entry;
        size_t framesOffset;
        size_t scratchBytes;
    };
    static Plan plan(const backend::Launch &launch);

private:
    os::Pages memory_;
    std::vector<backend::KernelInfo> kernels_;
    std::vector<std::vector<compiler::HostVariant>> variants_;
};

std::shared_ptr<const backend::Program> buildProgram(const compiler::Client &client,
                                                     const compiler::HostIsa &isa,
                                                     const backend::ProgramSource &source);

} // namespace nadir::host
