#pragma once

#include "core/module.h"

namespace nadir::core {

/// A kernel with the arguments and group size of its next launch. One thread at a time may set those.
class Kernel : public Object<Kernel, ze_kernel_handle_t> {
public:
    static constexpr const char *noun = "a kernel";

    Kernel(const Module &module, std::string_view name);

    Device &device() const { return device_; }
    uint32_t spillBytes() const { return program_->spillBytes(position_); }
    const Digest &moduleUuid() const { return moduleUuid_; }
    const backend::KernelInfo &info() const { return info_; }

    void setArgument(uint32_t index, size_t size, const void *value);
    /// A pointer to each argument's value, or to the size_t that is a local argument's size.
    void setArguments(const void *const *values);
    void setGroupSize(const backend::Extent &size);
    void setGlobalOffset(const backend::Extent &offset) { globalOffset_ = offset; }

    ze_kernel_indirect_access_flags_t indirectAccess() const { return indirectAccess_; }
    void setIndirectAccess(ze_kernel_indirect_access_flags_t flags) { indirectAccess_ = flags; }

    /// The kernel's own local memory and that of its arguments, as they are set now.
    uint64_t localBytes() const { return layOutLocalMemory(nullptr); }

    /// A snapshot, checked against the device's limits.
    backend::Launch launch(const backend::Extent &groupCount) const;

private:
    /// Returns the total, and stores each local argument's offset in its slot of `block` (if not null).
    uint64_t layOutLocalMemory(std::byte *block) const;

    Device &device_;
    std::shared_ptr<const backend::Program> program_;
    uint32_t position_;
    Digest moduleUuid_;
    const backend::KernelInfo &info_;
    /// A local argument's slot holds its size here.
    std::vector<std::byte> arguments_;
    std::vector<bool> argumentIsSet_;
    backend::Extent groupSize_{1, 1, 1};
    backend::Extent globalOffset_{};
    ze_kernel_indirect_access_flags_t indirectAccess_ = 0;
};

} // namespace nadir::core
