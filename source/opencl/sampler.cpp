#include "opencl/sampler.h"

#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

ze_sampler_address_mode_t addressModeOf(cl_sampler_properties mode) {
    switch (mode) {
    case CL_ADDRESS_NONE:
        return ZE_SAMPLER_ADDRESS_MODE_NONE;
    case CL_ADDRESS_CLAMP_TO_EDGE:
        return ZE_SAMPLER_ADDRESS_MODE_CLAMP;
    case CL_ADDRESS_CLAMP:
        return ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    case CL_ADDRESS_REPEAT:
        return ZE_SAMPLER_ADDRESS_MODE_REPEAT;
    case CL_ADDRESS_MIRRORED_REPEAT:
        return ZE_SAMPLER_ADDRESS_MODE_MIRROR;
    default:
        refuse(CL_INVALID_VALUE, "{:#x} is no addressing mode", mode);
    }
}

Ref<Sampler> clCreateSampler(Context &context, cl_bool isNormalized, cl_addressing_mode addressing,
                             cl_filter_mode filter) {
    return make<Sampler>(context, Sampler::Properties{isNormalized, addressing, filter});
}

Ref<Sampler> clCreateSamplerWithProperties(Context &context, const cl_sampler_properties *list) {
    Sampler::Properties properties;
    properties.list =
        readProperties(list, CL_INVALID_VALUE, [&](cl_sampler_properties name, cl_sampler_properties value) {
            cl_sampler_properties *field = name == CL_SAMPLER_NORMALIZED_COORDS ? &properties.isNormalized
                                           : name == CL_SAMPLER_ADDRESSING_MODE ? &properties.addressing
                                           : name == CL_SAMPLER_FILTER_MODE     ? &properties.filter
                                                                                : nullptr;
            if (field != nullptr)
                *field = value;
            return field != nullptr;
        });
    return make<Sampler>(context, std::move(properties));
}

void clGetSamplerInfo(Sampler &sampler, cl_sampler_info name, Query query) {
    const Sampler::Properties &properties = sampler.properties();
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return query.give<cl_uint>(sampler.references());
    case CL_SAMPLER_CONTEXT:
        return query.give<cl_context>(sampler.context().handle());
    case CL_SAMPLER_NORMALIZED_COORDS:
        return query.give<cl_bool>(static_cast<cl_bool>(properties.isNormalized));
    case CL_SAMPLER_ADDRESSING_MODE:
        return query.give<cl_addressing_mode>(static_cast<cl_addressing_mode>(properties.addressing));
    case CL_SAMPLER_FILTER_MODE:
        return query.give<cl_filter_mode>(static_cast<cl_filter_mode>(properties.filter));
    case CL_SAMPLER_PROPERTIES:
        return query.giveAll(properties.list);
    default:
        refuseQuery(name);
    }
}

} // namespace

Sampler::Sampler(Context &context, Properties properties)
    : context_(&context), properties_(std::move(properties)) {
    if (properties_.isNormalized > CL_TRUE)
        refuse(CL_INVALID_VALUE, "normalized_coords is {}, neither CL_TRUE nor CL_FALSE",
               properties_.isNormalized);
    if (properties_.filter != CL_FILTER_NEAREST && properties_.filter != CL_FILTER_LINEAR)
        refuse(CL_INVALID_VALUE, "{:#x} is no filter mode", properties_.filter);
    const ze_sampler_desc_t desc{ZE_STRUCTURE_TYPE_SAMPLER_DESC, nullptr,
                                 addressModeOf(properties_.addressing),
                                 properties_.filter == CL_FILTER_LINEAR ? ZE_SAMPLER_FILTER_MODE_LINEAR
                                                                        : ZE_SAMPLER_FILTER_MODE_NEAREST,
                                 properties_.isNormalized == CL_TRUE};
    native_ = create<ze_sampler_handle_t>(ze.SamplerCreate, context.native(), context.home().native(), &desc);
}

void bindSamplers(EntryPoints &entries) {
    BIND(clCreateSampler);
    BIND(clCreateSamplerWithProperties);
    BIND_AS(clRetainSampler, retainObject<Sampler>);
    BIND_AS(clReleaseSampler, releaseObject<Sampler>);
    BIND(clGetSamplerInfo);
}

} // namespace nadir::opencl
