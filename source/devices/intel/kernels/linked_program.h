#pragma once

#include "backend/launch.h"
#include "devices/intel/kernels/image.h"

namespace nadir::intel::kernels {

/// An image, and those whose functions and variables it uses.
class LinkedProgram final : public backend::Program {
public:
    /// The first image is its own.
    LinkedProgram(std::vector<std::shared_ptr<Image>> images, std::string log);

    static const LinkedProgram &of(const backend::Launch &launch) {
        return static_cast<const LinkedProgram &>(*launch.program);
    }

    const backend::ProgramInfo &info() const override { return info_; }
    std::string_view log() const override { return log_; }
    std::string nativeBinary() const override { return image().file(); }
    const void *prepare(const backend::Launch &launch) const override;
    std::shared_ptr<const backend::Program> link(std::span<const backend::LinkPart> parts) const override;
    std::optional<backend::CodeLocation> locate(uint64_t address) const override;
    backend::KernelCode code(uint32_t position) const override;
    std::optional<std::string> debugElf(size_t roomBytes) const override;

    const Image &image() const { return *images_.front(); }
    const Kernel &kernel(uint32_t position) const { return image().zebin().info.kernels[position]; }
    /// With those of the functions that it may call.
    const Needs &needs(uint32_t position) const { return needs_[position]; }
    /// Null if none of the images has a string there.
    const char *findString(uint64_t address) const;

private:
    std::vector<std::shared_ptr<Image>> images_;
    std::string log_;
    backend::ProgramInfo info_;
    std::vector<Needs> needs_;
};

} // namespace nadir::intel::kernels
