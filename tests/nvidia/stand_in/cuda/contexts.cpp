#include "contexts.h"

#include "capture.h"
#include "devices.h"
#include "pages.h"
#include "stream.h"

#include <array>

namespace stand_in {
namespace {

/// It has no destructor, as the driver is still called after a thread's objects have been destroyed.
struct ContextStack {
    std::array<CUcontext, 32> entries{};
    size_t depth = 0;
};
thread_local ContextStack contextStack;

CUcontext primaryContextOf(CUdevice device) {
    static std::mutex mutex;
    static auto &contexts = *new std::map<CUdevice, CUctx_st>;
    cardOf(device);
    // CUDA opens its descriptors with the context, and tests count those that are opened later.
    allocationFile();
    const std::lock_guard lock(mutex);
    const auto [entry, isNew] = contexts.try_emplace(device);
    if (isNew)
        entry->second.device = device;
    return &entry->second;
}

} // namespace

CUcontext currentContext() {
    require(contextStack.depth != 0, CUDA_ERROR_INVALID_CONTEXT);
    return contextStack.entries.at(contextStack.depth - 1);
}

} // namespace stand_in

using namespace stand_in;

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    return call([&] {
        checkUnsafeCall();
        *context = primaryContextOf(device);
    });
}

CUresult cuCtxPushCurrent(CUcontext context) {
    return call([&] {
        require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
        contextStack.entries.at(contextStack.depth) = context;
        ++contextStack.depth;
    });
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    return call([&] {
        *context = currentContext();
        --contextStack.depth;
    });
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    return call([&] { *context = contextStack.depth != 0 ? currentContext() : nullptr; });
}

CUresult cuCtxSynchronize() {
    return callInContext([] {
        checkContextSynchronization();
        Stream::synchronizeAll();
    });
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
    return callInContext([&] {
        if (limit != CU_LIMIT_STACK_SIZE)
            failUnsupported("other limits than the stack's size");
        *value = currentContext()->stackBytes;
    });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
    return callUnsafe([&] {
        if (limit != CU_LIMIT_STACK_SIZE)
            failUnsupported("other limits than the stack's size");
        Stream::synchronizeAll();
        currentContext()->stackBytes = value;
    });
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    return callInContext([&] {
        if (least != nullptr)
            *least = Stream::leastPriority;
        if (greatest != nullptr)
            *greatest = Stream::greatestPriority;
    });
}
