#include "core/kernel_state.h"

#include "base/text.h"
#include "core/group_size.h"
#include "core/image.h"
#include "core/image_rules.h"

#include <algorithm>
#include <cstring>

namespace nadir::core {

using backend::Extent;
using backend::Parameter;

namespace {

/// Programs give an int for a size_t and the reverse, and Intel's driver takes both. This returns the number,
/// unless it could mean two things, as a negative int can, or does not fit.
std::optional<int64_t> convertInteger(const Parameter &parameter, size_t size, const void *value) {
    if (!parameter.isInteger || value == nullptr || size == parameter.size ||
        parameter.size > sizeof(int64_t))
        return std::nullopt;
    int64_t number = 0;
    if (int32_t narrow = 0; size == sizeof narrow) {
        std::memcpy(&narrow, value, size);
        number = narrow;
    } else if (size == sizeof number) {
        std::memcpy(&number, value, size);
    } else {
        return std::nullopt;
    }
    // SPIR-V does not say whether the parameter is signed.
    const int64_t values = parameter.size < size ? int64_t{1} << 8 * parameter.size : 0;
    const bool fits = parameter.size < size ? number >= -values / 2 && number < values : number >= 0;
    return fits ? std::optional(number) : std::nullopt;
}

} // namespace

KernelState::KernelState(Device &device, std::shared_ptr<const backend::Program> program, uint32_t position)
    : device_(&device),
      program_(std::move(program)),
      position_(position),
      info_(&program_->info().kernels[position_]),
      parameters_(info_->parameters),
      arguments_(info_->argumentBytes),
      argumentIsSet_(parameters_.size()),
      unsetArguments_(parameters_.size()),
      hasLocalArguments_(std::ranges::count(parameters_, Parameter::Kind::Local, &Parameter::kind) != 0) {
    if (info_->requiredGroupSize != Extent{})
        setGroupSize(info_->requiredGroupSize);
}

void KernelState::failNoArgument(uint32_t index) const {
    fail(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX, "argIndex is {}, but kernel {} has {} arguments",
         index, quote(info_->name), parameters_.size());
}

void KernelState::setAnyArgument(uint32_t index, size_t size, const void *value) {
    if (isPlainValue(parameters_[index], size, value))
        std::memcpy(&arguments_[parameters_[index].offset], value, size);
    else
        convertArgument(index, size, value);
    if (unsetArguments_ != 0)
        noteSet(index);
}

void KernelState::noteSet(uint32_t index) {
    if (argumentIsSet_[index])
        return;
    argumentIsSet_[index] = true;
    if (--unsetArguments_ == 0)
        argumentIsSet_.clear();
}

void KernelState::convertArgument(uint32_t index, size_t size, const void *value) {
    const Parameter &parameter = parameters_[index];
    std::byte *slot = &arguments_[parameter.offset];
    if (parameter.kind == Parameter::Kind::Local) {
        const uint32_t limit = device_->description().compute.maxSharedLocalMemory;
        if (value != nullptr)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "argument {} of kernel {} is local memory: give a size and no value", index,
                 quote(info_->name));
        if (size > limit)
            fail(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
                 "argument {} of kernel {} asks for {} bytes of local memory; the device has {}", index,
                 quote(info_->name), size, limit);
        const auto bytes = static_cast<uint32_t>(size);
        std::memcpy(slot, &bytes, sizeof bytes);
    } else if (parameter.kind == Parameter::Kind::Image || parameter.kind == Parameter::Kind::Sampler) {
        void *handle = nullptr;
        if (value == nullptr || size != sizeof handle)
            fail(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
                 "argument {} of kernel {} is an image or a sampler: point to its handle, of {} bytes", index,
                 quote(info_->name), sizeof handle);
        std::memcpy(static_cast<void *>(&handle), value, sizeof handle);
        if (parameter.kind == Parameter::Kind::Image) {
            setImage(index, static_cast<ze_image_handle_t>(handle));
        } else {
            const uint64_t bits =
                fromHandle<Sampler>(static_cast<ze_sampler_handle_t>(handle), "the argument").state().bits();
            std::memcpy(slot, &bits, sizeof bits);
        }
    } else if (parameter.anySize) {
        std::memset(slot, 0, parameter.size);
        if (value != nullptr)
            std::memcpy(slot, value, std::min<size_t>(size, parameter.size));
    } else if (const auto number = convertInteger(parameter, size, value)) {
        std::memcpy(slot, &*number, parameter.size);
    } else if (value != nullptr || (size != parameter.size && parameter.kind != Parameter::Kind::Pointer)) {
        fail(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
             "argSize is {}, but argument {} of kernel {} has {} bytes", size, index, quote(info_->name),
             parameter.size);
    } else {
        std::memset(slot, 0, parameter.size); // A null pointer, or a scalar of 0.
    }
}

void KernelState::setImage(uint32_t index, ze_image_handle_t handle) {
    const Image &image = fromHandle<Image>(handle, "the argument");
    const backend::ImageRef &plane = image.forKernels();
    if (&image.device().card() != &device_->card())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the image for argument {} of kernel {} is on another device",
             index, quote(info_->name));
    if (const auto wanted = static_cast<ze_image_type_t>(parameters_[index].imageType);
        wanted != plane->spec().type)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "argument {} of kernel {} is {}, and the image is {}", index,
             quote(info_->name), nameOf(wanted), nameOf(plane->spec().type));
    if (plane->spec().yuv && parameters_[index].isWritten)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
             "kernel {} cannot write a whole frame of {}; give it a view", quote(info_->name),
             backend::nameOf(image.format()));
    auto images = images_ ? std::make_shared<std::vector<backend::ImageRef>>(*images_)
                          : std::make_shared<std::vector<backend::ImageRef>>(parameters_.size());
    (*images)[index] = plane;
    const uint64_t word = plane->handle();
    std::memcpy(&arguments_[parameters_[index].offset], &word, sizeof word);
    images_ = std::move(images);
}

void KernelState::setArguments(const void *const *values) {
    if (values == nullptr && !parameters_.empty())
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "pArguments is null, but kernel {} has {} arguments",
             quote(info_->name), parameters_.size());
    for (uint32_t index = 0; index < parameters_.size(); ++index) {
        const Parameter &parameter = parameters_[index];
        if (parameter.kind != Parameter::Kind::Local)
            setArgument(index, parameter.size, values[index]);
        else if (values[index] != nullptr)
            setArgument(index, *static_cast<const size_t *>(values[index]), nullptr);
        else
            fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER,
                 "argument {} of kernel {} is local memory: point to its size", index, quote(info_->name));
    }
}

void KernelState::setGroupSize(const Extent &size) {
    if (size[0] == groupSize_[0] && size[1] == groupSize_[1] && size[2] == groupSize_[2])
        return;
    checkGroupSize(size, *info_, device_->description().compute);
    groupSize_ = size;
}

uint64_t KernelState::layOutLocalMemory(std::byte *block) const {
    constexpr uint64_t alignment = backend::localArgumentAlignment;
    uint64_t end = info_->localBytes;
    if (!hasLocalArguments_)
        return end;
    for (const Parameter &parameter : parameters_) {
        if (parameter.kind != Parameter::Kind::Local)
            continue;
        end = (end + alignment - 1) / alignment * alignment;
        const auto offset = static_cast<uint32_t>(end);
        if (block != nullptr)
            std::memcpy(block + parameter.offset, &offset, sizeof offset);
        uint32_t size = 0;
        std::memcpy(&size, &arguments_[parameter.offset], sizeof size);
        end += size;
    }
    return end;
}

void KernelState::setLeastDimensions(uint32_t dimensions) {
    if (dimensions < 1 || dimensions > 3)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "dimensions is {}; it must be 1, 2 or 3", dimensions);
    leastDimensions_ = static_cast<uint8_t>(dimensions);
}

void KernelState::checkLocalBytes(uint64_t bytes) const {
    if (const uint32_t limit = device_->description().compute.maxSharedLocalMemory; bytes > limit)
        fail(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
             "kernel {} needs {} bytes of local memory, its arguments included; the device has {}",
             quote(info_->name), bytes, limit);
}

backend::Launch KernelState::launch(const Extent &groupCount) const {
    if (unsetArguments_ != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "argument {} of kernel {} has not been set",
             std::find(argumentIsSet_.begin(), argumentIsSet_.end(), false) - argumentIsSet_.begin(),
             quote(info_->name));
    const ze_device_compute_properties_t &limits = device_->description().compute;
    checkGroupCount(groupCount, limits);

    std::vector<std::byte> block = arguments_;
    const uint64_t localBytes = layOutLocalMemory(block.data());
    checkLocalBytes(localBytes);
    backend::Launch launch{program_,        position_,     groupSize_,
                           groupCount,      globalOffset_, static_cast<uint32_t>(localBytes),
                           std::move(block)};
    launch.leastDimensions = leastDimensions_;
    launch.images = images_;
    launch.code = program_->prepare(launch);
    return launch;
}

} // namespace nadir::core
