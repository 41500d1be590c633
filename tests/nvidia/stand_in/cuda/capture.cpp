#include "capture.h"

#include "contexts.h"
#include "graph.h"

#include <thread>
#include <utility>

namespace stand_in {
namespace {

struct Capture {
    CUstream stream;
    CUcontext context;
    CUstreamCaptureMode mode;
    std::thread::id thread = std::this_thread::get_id();
    std::vector<Work> recorded;
    bool isInvalidated = false;
};

std::mutex capturesMutex;
auto &captures() {
    static auto &all = *new std::map<CUstream, Capture>;
    return all;
}
thread_local CUstreamCaptureMode threadMode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void prohibitDuring(const std::function<bool(const Capture &)> &conflicts) {
    const std::lock_guard lock(capturesMutex);
    bool isAllowed = true;
    for (auto &[stream, capture] : captures()) {
        if (conflicts(capture)) {
            capture.isInvalidated = true;
            isAllowed = false;
        }
    }
    require(isAllowed, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

} // namespace

void checkUnsafeCall() {
    if (threadMode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return;
    prohibitDuring([](const Capture &capture) {
        if (capture.thread == std::this_thread::get_id())
            return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
        return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL && threadMode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    });
}

void checkStreamSynchronization(CUstream stream) {
    prohibitDuring([&](const Capture &capture) { return capture.stream == stream; });
}

void checkContextSynchronization() {
    prohibitDuring([](const Capture &capture) { return capture.context == currentContext(); });
}

bool recordIfCapturing(CUstream stream, const Work &work) {
    const std::lock_guard lock(capturesMutex);
    const auto found = captures().find(stream);
    if (found == captures().end())
        return false;
    require(!found->second.isInvalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    found->second.recorded.push_back(work);
    return true;
}

} // namespace stand_in

using namespace stand_in;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    return call([&] { std::swap(*mode, threadMode); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    return callInContext([&] {
        const Capture capture{.stream = stream, .context = Stream::find(stream)->context, .mode = mode};
        const std::lock_guard lock(capturesMutex);
        require(captures().emplace(stream, capture).second, CUDA_ERROR_ILLEGAL_STATE);
    });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    return callInContext([&] {
        const std::lock_guard lock(capturesMutex);
        const auto entry = captures().extract(stream);
        require(!entry.empty(), CUDA_ERROR_ILLEGAL_STATE);
        require(!entry.mapped().isInvalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        *graph = makeChain(entry.mapped().recorded);
    });
}
