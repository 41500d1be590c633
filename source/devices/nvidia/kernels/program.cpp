#include "devices/nvidia/kernels/program.h"

#include "backend/launch.h"
#include "base/hash.h"
#include "compiler/built_program.h"
#include "compiler/ptx_module.h"

#include <bit>
#include <cstring>

namespace nadir::nvidia {
namespace {

std::string_view targetFor(int device) {
    return compiler::ptxTargetFor(attributeOf(device, Cuda::DeviceAttribute::Major));
}

uint32_t functionAttribute(Cuda::Kernel kernel, Cuda::FunctionAttribute which) {
    int value = 0;
    cuda().funcGetAttribute(&value, which, kernel);
    return static_cast<uint32_t>(value);
}

std::string secondEntryOf(const std::string &entry) {
    return entry + "_large";
}

/// Raises the size of the threads' stacks, and returns how much of it recursion may take. `onceBytes` is what
/// the kernel needs with each function called once. CUDA keeps a stack for every thread that the GPU can
/// hold, so the size follows from its memory.
uint32_t makeRoomForRecursion(int device, uint32_t onceBytes) {
    constexpr size_t shareOfMemory = 16;
    constexpr size_t leastBytes = 2 << 10;
    constexpr size_t mostBytes = 16 << 10;
    // For the registers that the last functions save, which CUDA does not tell.
    const size_t margin = onceBytes + 2048;
    size_t memoryBytes = 0;
    cuda().deviceTotalMem(&memoryBytes, device);
    const size_t threads = static_cast<size_t>(attributeOf(device, Cuda::DeviceAttribute::Multiprocessors)) *
                           attributeOf(device, Cuda::DeviceAttribute::ThreadsInMultiprocessor);
    // The limit is the context's, so it only ever grows.
    static std::mutex growing;
    const std::lock_guard lock(growing);
    size_t stackBytes = 0;
    cuda().ctxGetLimit(&stackBytes, Cuda::stackSizeLimit);
    for (size_t room = std::clamp(memoryBytes / shareOfMemory / threads, leastBytes, mostBytes);
         stackBytes < margin + room; room = std::max(room / 2, leastBytes)) {
        const int result = cuda().ctxSetLimit.attempt(Cuda::stackSizeLimit, margin + room);
        if (result == 0 || room == leastBytes) {
            cuda().ctxSetLimit.check(result);
            stackBytes = margin + room;
        }
    }
    return static_cast<uint32_t>(stackBytes - margin);
}

class CudaProgram final : public compiler::BuiltProgram {
public:
    CudaProgram(Gpu &gpu, const compiler::Client &client, compiler::Build built,
                std::span<const backend::LinkPart> parts = {})
        : BuiltProgram(client, targetFor(gpu.device()), std::move(built), parts),
          gpu_(gpu),
          ptx_(compiler::decodePtxModule(build().binary.code)) {
        const Gpu::Use use(gpu);
        gpu.withRoom([&] { load(); });
        if (const std::string entries = entriesForLargerGroups(); !entries.empty()) {
            ptx_.text += entries;
            gpu.withRoom([&] { load(); });
        }
        ptx_.text = std::string();
        for (const compiler::PtxVariable &variable : ptx_.variables) {
            uint64_t &address = addresses_[variable.key];
            cuda().moduleGetGlobal(&address, nullptr, module_.get(), variable.name.c_str());
            for (const size_t symbol : variable.symbols)
                ptx_.program.symbols.at(symbol).address = address;
        }
        for (const compiler::PtxKernel &kernel : ptx_.kernels)
            addKernel(kernel, ptx_.program.kernels.at(kernels_.size()), mostLocalBytes(gpu.device()));
    }

    const backend::ProgramInfo &info() const override { return ptx_.program; }
    const void *prepare(const backend::Launch &launch) const override { return &kernels_.at(launch.kernel); }

    /// CUDA gives out no machine code, so this is the module's PTX.
    backend::KernelCode code(uint32_t kernel) const override {
        return {startOfCode(ptx_.kernels.at(kernel).entry),
                compiler::decodePtxModule(build().binary.code).text};
    }

    std::optional<backend::CodeLocation> locate(uint64_t address) const override {
        for (size_t kernel = 0; kernel < ptx_.kernels.size(); ++kernel)
            for (const std::string &first : ptx_.kernels[kernel].entries())
                for (const std::string &entry : {first, secondEntryOf(first)})
                    if (const uint64_t offset = address - startOfCode(entry); offset < mostCodeBytes)
                        return backend::CodeLocation{ptx_.program.kernels[kernel].name.c_str(), offset};
        return std::nullopt;
    }

private:
    std::shared_ptr<const Program> loadLinked(compiler::Build linked,
                                              std::span<const backend::LinkPart> parts) const override {
        return std::make_shared<CudaProgram>(gpu_, client(), std::move(linked), parts);
    }

    void describeForLinking(compiler::RequestPart &part) const override { part.addresses = addresses_; }

    void completeInitializers(const std::function<uint64_t(const std::string &)> &addressOf) const override {
        const Gpu::Use use(gpu_);
        for (const compiler::PtxVariable &variable : ptx_.variables) {
            for (const auto &[offset, import, addend] : variable.pointers) {
                const uint64_t address = addressOf(import) + addend;
                gpu_.copyNow(std::bit_cast<void *>(addresses_.at(variable.key) + offset), &address,
                             sizeof address);
            }
        }
    }

    void load() {
        constexpr std::array logAndItsSize{5, 6};
        std::string log(4096, '\0');
        std::array values{static_cast<void *>(log.data()), std::bit_cast<void *>(log.size() - 1)};
        Cuda::Module module = nullptr;
        const int result = cuda().moduleLoadDataEx.attempt(&module, ptx_.text.c_str(), values.size(),
                                                           logAndItsSize.data(), values.data());
        if (result != 0 && result != Cuda::outOfMemory && log.front() != '\0')
            fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "NVIDIA's compiler refuses the PTX: {}",
                 compiler::printable(log.substr(0, log.find('\0'))));
        cuda().moduleLoadDataEx.check(result);
        module_ = {module, [&gpu = gpu_](Cuda::Module loaded) {
                       // Its size is not known. An allocation that fails waits for it all the same.
                       gpu.dispose([loaded] { cuda().moduleUnload.attempt(loaded); }, 1);
                   }};
    }

    Cuda::Kernel findKernel(const std::string &entry) const {
        Cuda::Kernel handle = nullptr;
        cuda().moduleGetFunction(&handle, module_.get(), entry.c_str());
        return handle;
    }

    /// Core promises the largest group to every kernel that requires no size. A bound on all of them would
    /// make those with many registers spill in small groups too, so only such a kernel gets a second, bounded
    /// entry.
    bool needsSecondEntry(const std::string &entry, const backend::KernelInfo &info) const {
        return info.requiredGroupSize[0] == 0 &&
               functionAttribute(findKernel(entry), Cuda::FunctionAttribute::MostThreads) <
                   compiler::ptxMaxGroupSize;
    }

    std::string entriesForLargerGroups() const {
        std::string entries;
        for (size_t kernel = 0; kernel < ptx_.kernels.size(); ++kernel)
            for (const std::string &entry : ptx_.kernels[kernel].entries())
                if (needsSecondEntry(entry, ptx_.program.kernels.at(kernel)))
                    entries += compiler::entryForLargestGroups(ptx_.text, entry, secondEntryOf(entry));
        return entries;
    }

    /// Lowers the kernel's `maxGroupSize` to what this entry can run.
    LoadedEntry loadEntry(const std::string &name, backend::KernelInfo &info, uint32_t localLimit) const {
        LoadedEntry entry{.handle = findKernel(name)};
        entry.forLargerGroups = entry.handle;
        if (needsSecondEntry(name, info)) {
            entry.mostItems = functionAttribute(entry.handle, Cuda::FunctionAttribute::MostThreads);
            entry.forLargerGroups = findKernel(secondEntryOf(name));
        }
        for (const Cuda::Kernel handle : {entry.handle, entry.forLargerGroups})
            cuda().funcSetAttribute(handle, Cuda::FunctionAttribute::MostDynamicSharedBytes,
                                    static_cast<int>(localLimit));
        info.maxGroupSize =
            std::min(info.maxGroupSize,
                     functionAttribute(entry.forLargerGroups, Cuda::FunctionAttribute::MostThreads));
        return entry;
    }

    void addKernel(const compiler::PtxKernel &compiled, backend::KernelInfo &info, uint32_t localLimit) {
        if (info.localBytes > localLimit)
            fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
                 "kernel {} needs more local memory than the device's {} bytes", quote(info.name),
                 localLimit);
        LoadedKernel &kernel =
            kernels_.emplace_back(LoadedKernel{.general = loadEntry(compiled.entry, info, localLimit),
                                               .imageUses = compiled.imageUses,
                                               .hasOutput = compiled.hasOutput});
        if (!compiled.imageUses.empty())
            kernel.direct = loadEntry(compiled.directEntry(), info, localLimit);
        if (compiled.isRecursive)
            kernel.stackBytes =
                makeRoomForRecursion(gpu_.device(), functionAttribute(kernel.general.forLargerGroups,
                                                                      Cuda::FunctionAttribute::LocalBytes) +
                                                        info.privateBytes);
        // CUDA knows only the sum, in which its compiler may have made the variables smaller.
        const uint32_t stackBytes =
            functionAttribute(kernel.general.handle, Cuda::FunctionAttribute::LocalBytes);
        info.privateBytes = std::min(info.privateBytes, stackBytes);
        info.spillBytes = stackBytes - info.privateBytes;
    }

    Gpu &gpu_;
    compiler::PtxModule ptx_;
    std::shared_ptr<std::remove_pointer_t<Cuda::Module>> module_;
    /// Of its variables, by their keys.
    std::map<std::string, uint64_t> addresses_;
    std::vector<LoadedKernel> kernels_;
};

} // namespace

uint64_t startOfCode(std::string_view entry) {
    uint64_t hash = 0;
    std::memcpy(&hash, digestOf(entry).data(), sizeof hash);
    // Programs keep such values in doubles.
    return (hash >> 11 | uint64_t{1} << 52) & ~(mostCodeBytes - 1);
}

uint32_t mostLocalBytes(int device) {
    // The slots are padded up to the alignment of what follows them.
    constexpr uint32_t slotBytes = 1024;
    static_assert(compiler::ptxGroupSlotBytes <= slotBytes);
    return std::min<uint32_t>(attributeOf(device, Cuda::DeviceAttribute::MostSharedBytes) - slotBytes,
                              compiler::ptxMaxLocalBytes);
}

std::shared_ptr<const backend::Program> buildProgram(Gpu &gpu, const compiler::Client &client,
                                                     const backend::ProgramSource &source) {
    return std::make_shared<CudaProgram>(gpu, client, client.build(targetFor(gpu.device()), source));
}

} // namespace nadir::nvidia
