// The queries of a kernel.

#include "base/numbers.h"
#include "opencl/kernel.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

std::string attributesOf(const Kernel &kernel) {
    const Kernel::Instance &instance = kernel.anyInstance();
    uint32_t size = 0;
    check(ze.KernelGetSourceAttributes(instance.native.get(), &size, nullptr));
    std::string attributes(size, '\0');
    char *start = attributes.data();
    check(ze.KernelGetSourceAttributes(instance.native.get(), &size, &start));
    constexpr std::string_view hint = "vec_type_hint(";
    if (const size_t at = attributes.find(hint);
        at != std::string::npos && kernel.signature().hasUnsignedHint)
        attributes.insert(at + hint.size(), 1, 'u');
    return attributes.substr(0, attributes.find('\0'));
}

void clGetKernelInfo(Kernel &kernel, cl_kernel_info name, Query query) {
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return query.giveText(kernel.signature().name);
    case CL_KERNEL_NUM_ARGS:
        return query.give<cl_uint>(static_cast<cl_uint>(kernel.signature().parameters.size()));
    case CL_KERNEL_REFERENCE_COUNT:
        return query.give<cl_uint>(kernel.references());
    case CL_KERNEL_CONTEXT:
        return query.give<cl_context>(kernel.context().handle());
    case CL_KERNEL_PROGRAM:
        return query.give<cl_program>(kernel.program().handle());
    case CL_KERNEL_ATTRIBUTES:
        return query.giveText(kernel.program().text().source ? attributesOf(kernel) : "");
    default:
        refuseQuery(name);
    }
}

void clGetKernelArgInfo(Kernel &kernel, cl_uint index, cl_kernel_arg_info name, Query query) {
    const Parameter &parameter = kernel.parameterAt(index);
    if (parameter.name.empty() || parameter.typeName.empty())
        refuse(CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
               "the program was not built from source with -cl-kernel-arg-info");
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return query.give<cl_kernel_arg_address_qualifier>(parameter.space);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return query.give<cl_kernel_arg_access_qualifier>(parameter.access);
    case CL_KERNEL_ARG_TYPE_NAME:
        return query.giveText(parameter.typeName);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return query.give<cl_kernel_arg_type_qualifier>(parameter.qualifiers);
    case CL_KERNEL_ARG_NAME:
        return query.giveText(parameter.name);
    default:
        refuseQuery(name);
    }
}

/// With the arguments as they are set now.
ze_kernel_properties_t currentPropertiesOf(const Kernel::Instance &instance) {
    ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    check(ze.KernelGetProperties(instance.native.get(), &properties));
    return properties;
}

void clGetKernelWorkGroupInfo(Kernel &kernel, cl_device_id device, cl_kernel_work_group_info name,
                              Query query) {
    const Kernel::Instance &instance = kernel.instanceFor(device);
    const ze_kernel_properties_t properties = currentPropertiesOf(instance);
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return query.give<size_t>(instance.maxGroupSize);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return query.giveAll(instance.requiredGroupSize());
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return query.give<cl_ulong>(properties.localMemSize);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return query.give<size_t>(properties.maxSubgroupSize);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return query.give<cl_ulong>(properties.privateMemSize);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
        return query.give<cl_ulong>(properties.spillMemSize);
    default:
        refuseQuery(name);
    }
}

/// A group of `count` sub-groups, in as many dimensions as the application has room for. Zeros if there is
/// none.
void giveGroupSizeFor(const Kernel::Instance &instance, size_t count, const Query &query) {
    const size_t lanes = instance.properties.maxSubgroupSize;
    Extent size = instance.requiredGroupSize();
    if (size == Extent{} && count != 0 && count <= instance.properties.maxNumSubgroups)
        size = {count * lanes, 1, 1};
    if (partsFor(size[0] * size[1] * size[2], lanes) != count)
        size = {};
    query.giveAll(std::span(size).first(
        query.value != nullptr ? std::clamp<size_t>(query.room / sizeof(size_t), 1, 3) : 3));
}

void clGetKernelSubGroupInfo(Kernel &kernel, cl_device_id device, cl_kernel_sub_group_info name,
                             size_t inputBytes, const void *input, Query query) {
    const Kernel::Instance &instance = kernel.instanceFor(device);
    const ze_kernel_properties_t &properties = instance.properties;
    const auto productOfInput = [&](size_t most) {
        if (input == nullptr || inputBytes == 0 || inputBytes % sizeof(size_t) != 0 ||
            inputBytes > most * sizeof(size_t))
            refuse(CL_INVALID_VALUE, "input_value must have from 1 to {} numbers of type size_t", most);
        const std::span numbers(static_cast<const size_t *>(input), inputBytes / sizeof(size_t));
        return std::accumulate(numbers.begin(), numbers.end(), size_t{1}, std::multiplies());
    };
    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
        productOfInput(3);
        return query.give<size_t>(properties.maxSubgroupSize);
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        return query.give<size_t>(partsFor(productOfInput(3), properties.maxSubgroupSize));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        return giveGroupSizeFor(instance, productOfInput(1), query);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
        return query.give<size_t>(properties.maxNumSubgroups);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
        return query.give<size_t>(properties.requiredNumSubGroups);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
        return query.give<size_t>(properties.requiredSubgroupSize);
    default:
        refuseQuery(name);
    }
}

} // namespace

void bindKernelInfo(EntryPoints &entries) {
    BIND(clGetKernelInfo);
    BIND(clGetKernelArgInfo);
    BIND(clGetKernelWorkGroupInfo);
    BIND(clGetKernelSubGroupInfo);
    BIND_AS(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo);
    BIND_EXTENSION_AS(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo);
}

} // namespace nadir::opencl
