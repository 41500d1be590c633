#include "devices/nvidia/program.h"

#include "backend/launch.h"
#include "compiler/ptx_module.h"

#include <bit>

namespace nadir::nvidia {
namespace {

/// The newest that the GPU runs.
std::string_view targetFor(int device) {
    return compiler::ptxTargets.at(std::clamp(factOf(device, Cuda::Fact::Major), 7, 9) - 7);
}

class CudaProgram final : public backend::Program {
public:
    CudaProgram(const Gpu &gpu, compiler::Build build)
        : build_(std::move(build)),
          ptx_(compiler::decodePtxModule(build_.binary.code)),
          module_(nullptr, Unload{&gpu}) {
        if (ptx_.text.empty())
            return;
        const Gpu::Use use(gpu);
        load();
        for (const auto &[position, name] : ptx_.variables)
            cuda().findVariable(&ptx_.program.symbols.at(position).address, nullptr, module_.get(),
                                name.c_str());
        for (const compiler::PtxKernel &kernel : ptx_.kernels)
            addKernel(kernel, ptx_.program.kernels.at(kernels_.size()), mostLocalBytes(gpu.device()));
    }

    const backend::ProgramInfo &info() const override { return ptx_.program; }
    std::string_view log() const override { return build_.log; }
    std::string nativeBinary() const override { return compiler::encode(build_.binary); }
    const void *prepare(const backend::Launch &launch) const override { return &kernels_.at(launch.kernel); }

    std::shared_ptr<const backend::Program> link(std::span<const backend::LinkPart>) const override {
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "on NVIDIA's GPUs, Nadir links only the modules that "
                                                  "ze_module_program_exp_desc_t builds together");
    }

private:
    struct Unload {
        const Gpu *gpu;
        void operator()(Cuda::Module module) const noexcept {
            const Gpu::Use use(*gpu);
            cuda().unloadModule.attempt(module);
        }
    };

    void load() {
        constexpr std::array logAndItsSize{5, 6};
        std::string log(4096, '\0');
        std::array values{static_cast<void *>(log.data()), std::bit_cast<void *>(log.size() - 1)};
        Cuda::Module module = nullptr;
        const int result = cuda().loadModule.attempt(&module, ptx_.text.c_str(), values.size(),
                                                     logAndItsSize.data(), values.data());
        if (result != 0 && log.front() != '\0')
            fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "NVIDIA's compiler refuses the PTX: {}",
                 compiler::printable(log.substr(0, log.find('\0'))));
        cuda().loadModule.check(result);
        module_.reset(module);
        ptx_.text = std::string();
    }

    void addKernel(const compiler::PtxKernel &compiled, backend::KernelInfo &info, uint32_t localLimit) {
        LoadedKernel &kernel = kernels_.emplace_back(LoadedKernel{.writesText = compiled.writesText});
        if (info.localBytes > localLimit)
            fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
                 "kernel {} needs more local memory than the device's {} bytes", quote(info.name),
                 localLimit);
        cuda().findKernel(&kernel.handle, module_.get(), compiled.entry.c_str());
        cuda().setKernelFact(kernel.handle, Cuda::KernelFact::MostDynamicSharedBytes,
                             static_cast<int>(localLimit));
        const auto fact = [&](Cuda::KernelFact which) {
            int value = 0;
            cuda().kernelFact(&value, which, kernel.handle);
            return static_cast<uint32_t>(value);
        };
        info.maxGroupSize = fact(Cuda::KernelFact::MostThreads);
        info.privateBytes = fact(Cuda::KernelFact::LocalBytes);
    }

    const compiler::Build build_;
    compiler::PtxModule ptx_;
    std::unique_ptr<std::remove_pointer_t<Cuda::Module>, Unload> module_;
    std::vector<LoadedKernel> kernels_;
};

} // namespace

uint32_t mostLocalBytes(int device) {
    // The slots are padded up to the alignment of what follows them.
    constexpr uint32_t slotBytes = 1024;
    static_assert(compiler::ptxGroupSlotBytes <= slotBytes);
    return std::min<uint32_t>(factOf(device, Cuda::Fact::MostSharedBytes) - slotBytes,
                              compiler::ptxMaxLocalBytes);
}

std::shared_ptr<const backend::Program> buildProgram(const Gpu &gpu, const compiler::Client &client,
                                                     const backend::ProgramSource &source) {
    return std::make_shared<CudaProgram>(gpu, client.build(targetFor(gpu.device()), source));
}

} // namespace nadir::nvidia
