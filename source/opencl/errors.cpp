#include "opencl/errors.h"

#include "base/log.h"
#include "opencl/context.h"

namespace nadir::opencl {
namespace {

cl_int codeFor(ze_result_t result) {
    switch (result) {
    case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
        return CL_OUT_OF_HOST_MEMORY;
    case ZE_RESULT_ERROR_OVERLAPPING_REGIONS:
        return CL_MEM_COPY_OVERLAP;
    case ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT:
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    case ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE:
        return CL_INVALID_ARG_SIZE;
    case ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION:
        return CL_INVALID_WORK_GROUP_SIZE;
    case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:
        return CL_INVALID_OPERATION;
    case ZE_RESULT_ERROR_INVALID_ARGUMENT:
    case ZE_RESULT_ERROR_INVALID_SIZE:
    case ZE_RESULT_ERROR_INVALID_NULL_POINTER:
    case ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT:
        return CL_INVALID_VALUE;
    default:
        return CL_OUT_OF_RESOURCES;
    }
}

} // namespace

void refuseWithArguments(cl_int code, fmt::string_view pattern, fmt::format_args arguments) {
    throw Refusal(code, formatArguments(pattern, arguments));
}

cl_int codeOfFailure() noexcept {
    try {
        throw;
    } catch (const Refusal &refusal) {
        return refusal.code();
    } catch (const Error &error) {
        return codeFor(error.code());
    } catch (const std::bad_alloc &) {
        return CL_OUT_OF_HOST_MEMORY;
    } catch (...) {
        return CL_OUT_OF_RESOURCES;
    }
}

cl_int reportFailure(const char *function, const Context *context) noexcept {
    try {
        throw;
    } catch (const std::bad_alloc &) {
        setLastError(function, "the host is out of memory");
    } catch (const std::exception &error) {
        setLastError(function, error.what());
    } catch (...) {
        setLastError(function, "an exception of unknown type was thrown");
    }
    log(LogLevel::Info, lastError());
    if (context != nullptr)
        context->notify(lastError());
    return codeOfFailure();
}

} // namespace nadir::opencl
