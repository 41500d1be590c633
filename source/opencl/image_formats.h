// OpenCL's image formats in Level Zero's terms.
#pragma once

#include "opencl/context.h"

namespace nadir::opencl {

struct ImageFormat {
    /// Refuses a format that OpenCL does not have. Empty if Level Zero cannot express it.
    static std::optional<ImageFormat> of(const cl_image_format *given);

    /// Whether all of the context's devices have it. `access` has flags such as CL_MEM_WRITE_ONLY.
    bool isSupported(const Context &context, cl_mem_object_type type, cl_mem_flags access) const;
    /// Of one texel. The caller gives it its size.
    ze_image_desc_t describe(cl_mem_object_type type) const;
    /// The texel that a kernel would write for the colour of clEnqueueFillImage.
    std::vector<std::byte> encode(const void *colour) const;

    cl_image_format given;
    ze_image_format_t native;
    size_t texelBytes;
    bool isSrgb;
};

/// Refuses any other type of memory object with `code`.
ze_image_type_t imageTypeOf(cl_mem_object_type type, cl_int code);

} // namespace nadir::opencl
