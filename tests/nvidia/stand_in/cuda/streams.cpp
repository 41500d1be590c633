// Stream management, and the streams' operations on words of memory.

#include "address_space.h"
#include "capture.h"
#include "controls.h"
#include "stream.h"

namespace stand_in {
namespace {

void requireWord(CUdeviceptr address) {
    require(address % sizeof(uint64_t) == 0 && findRegion(address, sizeof(uint64_t)) != nullptr);
}

} // namespace

std::vector<int> streamPriorities() {
    std::vector<int> priorities;
    for (const auto &[handle, stream] : Streams::all())
        priorities.push_back(stream->priority);
    return priorities;
}

} // namespace stand_in

using namespace stand_in;

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    return callInContext([&] {
        if (flags != CU_STREAM_NON_BLOCKING)
            failUnsupported("streams that synchronize with the legacy stream");
        *stream = Streams::add(std::make_shared<Stream>(priority));
    });
}

CUresult cuStreamDestroy(CUstream stream) {
    return call([&] { Streams::remove(stream)->close(); });
}

CUresult cuStreamQuery(CUstream stream) {
    return callUnsafe([&] {
        checkStreamSynchronization(stream);
        require(Stream::find(stream)->isIdle(), CUDA_ERROR_NOT_READY);
    });
}

CUresult cuStreamSynchronize(CUstream stream) {
    return callUnsafe([&] {
        checkStreamSynchronization(stream);
        Stream::find(stream)->synchronize();
    });
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
    return callInContext([&] {
        if (flags != CU_STREAM_WRITE_VALUE_DEFAULT)
            failUnsupported("writes without a memory barrier");
        requireWord(address);
        submit(stream, [=] { std::atomic_ref(GpuView().writable<uint64_t>(address)).store(value); });
    });
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
    return callInContext([&] {
        if (flags != CU_STREAM_WAIT_VALUE_GEQ)
            failUnsupported("other waits than CU_STREAM_WAIT_VALUE_GEQ");
        requireWord(address);
        submit(stream, [=] {
            // CUDA compares cyclically.
            spinUntil([&] { return static_cast<int64_t>(GpuView().load<uint64_t>(address) - value) >= 0; });
        });
    });
}
