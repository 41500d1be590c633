#pragma once

#include "backend/launch.h"
#include "core/device.h"

#include <cstring>

namespace nadir::core {

/// A kernel with the arguments, group size and offset of a launch. A kernel's handle has one, and so has each
/// mutable command. A setter that throws has changed nothing.
class KernelState {
public:
    /// `position` is the kernel's in the program.
    KernelState(Device &device, std::shared_ptr<const backend::Program> program, uint32_t position);

    Device &device() const { return *device_; }
    const backend::KernelInfo &info() const { return *info_; }
    uint32_t spillBytes() const { return program_->spillBytes(position_); }
    backend::KernelCode code() const { return program_->code(position_); }

    /// Throws if there is none.
    const backend::Parameter &parameterAt(uint32_t index) const {
        if (index >= parameters_.size())
            failNoArgument(index);
        return parameters_[index];
    }
    void setArgument(uint32_t index, size_t size, const void *value) {
        const backend::Parameter &parameter = parameterAt(index);
        // A pointer that replaces an earlier one is the usual case, and takes a single move.
        if (size == sizeof(void *) && unsetArguments_ == 0 && isPlainValue(parameter, size, value))
            std::memcpy(&arguments_[parameter.offset], value, sizeof(void *));
        else
            setAnyArgument(index, size, value);
    }
    /// A pointer to each argument's value, or to the size_t that is a local argument's size. If it throws,
    /// the arguments before the wrong one have been set.
    void setArguments(const void *const *values);

    const backend::Extent &groupSize() const { return groupSize_; }
    void setGroupSize(const backend::Extent &size);
    void setGlobalOffset(const backend::Extent &offset) { globalOffset_ = offset; }
    void setLeastDimensions(uint32_t dimensions);

    ze_kernel_indirect_access_flags_t indirectAccess() const { return indirectAccess_; }
    void setIndirectAccess(ze_kernel_indirect_access_flags_t flags) { indirectAccess_ = flags; }

    /// The kernel's own local memory and that of its arguments, as they are set now.
    uint64_t localBytes() const { return layOutLocalMemory(nullptr); }

    /// Throws if the device has too little local memory.
    void checkLocalBytes(uint64_t bytes) const;
    /// A snapshot, checked against the device's limits.
    backend::Launch launch(const backend::Extent &groupCount) const;

private:
    [[noreturn]] void failNoArgument(uint32_t index) const;
    static bool isPlainValue(const backend::Parameter &parameter, size_t size, const void *value) {
        return value != nullptr && size == parameter.size && parameter.kind < backend::Parameter::Kind::Local;
    }
    void setAnyArgument(uint32_t index, size_t size, const void *value);
    /// For all but a plain value.
    void convertArgument(uint32_t index, size_t size, const void *value);
    void setImage(uint32_t index, ze_image_handle_t handle);
    void noteSet(uint32_t index);
    /// Returns the total, and stores each local argument's offset in its slot of `block` (if not null).
    uint64_t layOutLocalMemory(std::byte *block) const;

    Device *device_;
    std::shared_ptr<const backend::Program> program_;
    uint32_t position_;
    const backend::KernelInfo *info_;
    std::span<const backend::Parameter> parameters_;
    /// A local argument's slot holds its size here.
    std::vector<std::byte> arguments_;
    /// Launches share it, so it is replaced and never changed.
    std::shared_ptr<const std::vector<backend::ImageRef>> images_;
    /// Empty once all arguments have been set.
    std::vector<bool> argumentIsSet_;
    size_t unsetArguments_;
    bool hasLocalArguments_;
    backend::Extent groupSize_{1, 1, 1};
    backend::Extent globalOffset_{};
    uint8_t leastDimensions_ = 1;
    ze_kernel_indirect_access_flags_t indirectAccess_ = 0;
};

} // namespace nadir::core
