// A kernel is compiled when it is first launched, for the shape of that launch.
#pragma once

#include "backend/launch.h"
#include "devices/host/kernels/loaded_image.h"
#include "devices/host/kernels/tuner.h"
#include "devices/host/metrics/code_map.h"

#include <atomic>

namespace nadir::host {

/// What Launch::code points to.
struct KernelForm {
    KernelForm(const compiler::HostShape &shape, compiler::HostCode compiled, CodeMap &map,
               const LoadedImage::Resolve &resolve);

    compiler::HostEntry entry() const {
        return reinterpret_cast<compiler::HostEntry>(image.data() + code.entry);
    }

    backend::KernelCode contents() const {
        return {image.start() + code.entry,
                {reinterpret_cast<const char *>(image.data()) + code.entry, code.codeBytes}};
    }

    /// What the frames of the forms that its tuner chooses may take. Queues keep that much ready.
    uint64_t roomForFrames(const backend::Extent &groupSize) const {
        const uint64_t own = code.framesBytes(groupSize);
        return tuner ? own + std::clamp<uint64_t>(3 * own, 256 << 10, 4 << 20) : own;
    }

    const compiler::HostShape shape;
    compiler::HostCode code;
    const LoadedImage image;
    const std::shared_ptr<void> mapped;
    /// Null unless it is a plain form that may be tuned.
    std::unique_ptr<Tuner> tuner;
};

/// Any thread may use it. Finding a form that exists takes no lock.
class KernelForms {
public:
    /// Both must outlive it.
    KernelForms(const backend::KernelInfo &info, const compiler::HostKernel &kernel)
        : info_(info), kernel_(kernel) {}

    /// `compile(shape)` makes a form that is missing.
    template <class Compile>
    const KernelForm &formFor(const backend::Launch &launch, const Compile &compile) {
        if (kernel_.isSanitized)
            warnOfUncheckedMemory(launch);
        if (const KernelForm *form = find(shapeFor(launch)))
            return *form;
        const std::lock_guard lock(mutex_);
        const compiler::HostShape shape = shapeFor(launch);
        const KernelForm *form = find(shape);
        return form != nullptr ? *form : add(compile(shape));
    }

    /// Keeps what `compile()` makes, and runs that without the lock. Null if it is null, or if the kernel has
    /// its most tuned forms.
    template <class Compile>
    const KernelForm *addTuned(const Compile &compile) {
        std::unique_ptr<KernelForm> form = tunedAttempts_++ < mostTunedForms ? compile() : nullptr;
        const std::lock_guard lock(mutex_);
        return form ? &add(std::move(form)) : nullptr;
    }

    const std::string &name() const { return info_.name; }
    /// In the order in which they were compiled.
    std::span<const std::unique_ptr<KernelForm>> forms() const { return std::span(forms_).first(count_); }
    /// The most of any form so far.
    uint32_t spillBytes() const;
    std::optional<backend::CodeLocation> locate(uint64_t address) const;

private:
    /// A program that tries every group size is not to wait for the compiler each time.
    static constexpr size_t mostExactForms = 6;
    /// The same for one that tries every format and sampler.
    static constexpr size_t mostImageForms = 16;
    static constexpr size_t mostTunedForms = 30;

    compiler::HostShape shapeFor(const backend::Launch &launch) const;
    std::optional<compiler::HostShape> exactShapeFor(const backend::Launch &launch) const;
    std::vector<compiler::HostImageArgument> imageArgumentsOf(const backend::Launch &launch) const;
    void warnOfUncheckedMemory(const backend::Launch &launch);
    const KernelForm *find(const compiler::HostShape &shape) const;
    const KernelForm &add(std::unique_ptr<KernelForm> form);

    const backend::KernelInfo &info_;
    const compiler::HostKernel &kernel_;
    std::mutex mutex_;
    /// With room for the two that are general.
    std::array<std::unique_ptr<KernelForm>, mostImageForms + 2 + mostTunedForms> forms_;
    std::atomic<size_t> count_{0};
    std::atomic<size_t> plainCount_{0};
    std::atomic<size_t> tunedAttempts_{0};
    std::atomic<bool> hasWarned_{false};
};

} // namespace nadir::host
