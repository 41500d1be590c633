#pragma once

#include "opencl/context.h"

namespace nadir::opencl {

class Sampler : public Object<Sampler, cl_sampler>, public Counted {
public:
    static constexpr const char *noun = "a sampler";
    static constexpr cl_int invalid = CL_INVALID_SAMPLER;

    struct Properties {
        cl_sampler_properties isNormalized = CL_TRUE;
        cl_sampler_properties addressing = CL_ADDRESS_CLAMP;
        cl_sampler_properties filter = CL_FILTER_NEAREST;
        /// As the application gave them.
        std::vector<cl_sampler_properties> list;
    };

    Sampler(Context &context, Properties properties);

    Context &context() const { return *context_; }
    const Properties &properties() const { return properties_; }
    ze_sampler_handle_t native() const { return native_.get(); }

private:
    Ref<Context> context_;
    Properties properties_;
    Owned<ze_sampler_handle_t> native_;
};

} // namespace nadir::opencl
