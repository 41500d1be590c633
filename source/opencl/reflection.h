// What OpenCL lets a program ask about its kernels, read from their SPIR-V. It is the same for every device.
#pragma once

#include "opencl/cl.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace nadir::opencl {

struct Parameter {
    enum class Kind : uint8_t { Value, Pointer, Local, Image, Sampler };

    Kind kind = Kind::Value;
    /// Of a value. 0 if it is not known.
    size_t bytes = 0;
    cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_PRIVATE;
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
    cl_kernel_arg_type_qualifier qualifiers = CL_KERNEL_ARG_TYPE_NONE;
    /// Either is empty if the module does not have it.
    std::string name;
    std::string typeName;
};

struct Signature {
    std::string name;
    std::vector<Parameter> parameters;
    /// The driver names the type of its vec_type_hint as if that were signed.
    bool hasUnsignedHint = false;
};

struct Reflection {
    /// Adds what a module has. It has been through compiler::prepareSpirv(). Throws an Error if it is
    /// damaged.
    void add(std::string_view spirv);

    std::vector<Signature> kernels;
    /// The size of each specialization constant, by its id.
    std::map<uint32_t, size_t> constants;
    /// Of the variables in global memory.
    size_t variableBytes = 0;
};

} // namespace nadir::opencl
