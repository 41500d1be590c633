#include "call.h"

#include "capture.h"
#include "contexts.h"
#include "controls.h"

#include <atomic>
#include <cstdio>

namespace stand_in {
namespace {

std::atomic<CUresult> stickyError{CUDA_SUCCESS};

const char *describe(CUresult error) {
    switch (error) {
    case CUDA_ERROR_INVALID_VALUE:
        return "invalid argument";
    case CUDA_ERROR_OUT_OF_MEMORY:
        return "out of memory";
    case CUDA_ERROR_NOT_INITIALIZED:
        return "cuInit has not succeeded";
    case CUDA_ERROR_INVALID_CONTEXT:
        return "no context, or another one, is current";
    case CUDA_ERROR_INVALID_HANDLE:
        return "invalid or destroyed handle";
    case CUDA_ERROR_ILLEGAL_ADDRESS:
        return "illegal memory access";
    case CUDA_ERROR_NOT_SUPPORTED:
        return "the stand-in lacks the feature";
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
        return "the call is prohibited during stream capture";
    default:
        return nullptr;
    }
}

} // namespace

void failUnsupported(const std::string &feature) {
    std::fprintf(stderr, "The stand-in for libcuda does not have %s.\n", feature.c_str());
    throw Failure{CUDA_ERROR_NOT_SUPPORTED};
}

void injectFault(CUresult error) {
    CUresult none = CUDA_SUCCESS;
    stickyError.compare_exchange_strong(none, error);
}

void requireNoFault() {
    const CUresult error = stickyError;
    require(error == CUDA_SUCCESS, error);
}

CUresult call(const Body &body) try {
    require(hasCudaStarted(), CUDA_ERROR_NOT_INITIALIZED);
    body();
    return CUDA_SUCCESS;
} catch (const Failure &failure) {
    return failure.code;
} catch (const std::exception &) {
    // The host has run out of memory or threads.
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult callInContext(const Body &body) {
    return call([&] {
        currentContext();
        requireNoFault();
        body();
    });
}

CUresult callUnsafe(const Body &body) {
    return callInContext([&] {
        checkUnsafeCall();
        body();
    });
}

} // namespace stand_in

CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = stand_in::describe(error);
    return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
