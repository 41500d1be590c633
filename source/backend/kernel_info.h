// What core needs to know of a compiled kernel, whatever it was compiled for.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace nadir::backend {

using Extent = std::array<uint32_t, 3>;

struct Parameter {
    enum class Kind : uint8_t {
        Value,
        Pointer,
        /// The application gives a size. The slot gets a uint32_t: the offset in the group's local memory.
        Local,
        /// The slot has 8 bytes, and gets the image's Image::handle().
        Image,
        /// The slot has 8 bytes, and gets Sampler::bits().
        Sampler,
    };

    Kind kind = Kind::Value;
    /// Its slot in the launch's argument block.
    uint32_t offset = 0;
    uint32_t size = 0;
    bool isInteger = false;
    /// Its own size is not known, only how much of it the kernel reads.
    bool anySize = false;
    /// Of an image: a ze_image_type_t, and whether the kernel may write to it.
    uint8_t imageType = 0;
    bool isWritten = false;
};

/// Each local argument starts at a multiple of this: the size of the largest OpenCL type.
inline constexpr uint32_t localArgumentAlignment = 128;

struct KernelInfo {
    std::string name;
    std::vector<Parameter> parameters;
    uint32_t argumentBytes = 0;
    /// The kernel's own local variables. They come first; local arguments follow.
    uint32_t localBytes = 0;
    uint32_t privateBytes = 0;
    /// Of a thread, for the values that registers cannot hold.
    uint32_t spillBytes = 0;
    /// Zeros where the kernel requires none.
    Extent requiredGroupSize{};
    uint32_t requiredSubGroupSize = 0;
    uint32_t subGroupSize = 1;
    /// The most work-items of a group, where the device's limit is not the only one.
    uint32_t maxGroupSize = UINT32_MAX;
    /// Whether it may reach memory through a pointer that is not among its arguments, or use a bindless
    /// image.
    bool followsPointers = true;
    /// As they would be written in OpenCL C, with spaces between them.
    std::string attributes;
};

} // namespace nadir::backend
