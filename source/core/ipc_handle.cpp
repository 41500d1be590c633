#include "core/ipc_handle.h"

#include "base/error.h"

#include <cstring>

namespace nadir::core {

static_assert(sizeof(IpcHandle) == ZE_MAX_IPC_HANDLE_SIZE &&
              std::has_unique_object_representations_v<IpcHandle>);

IpcHandle IpcHandle::to(os::SharedMemory &memory, Kind kind) {
    return {.descriptor = memory.descriptor(), .kind = kind, .reference = memory.reference()};
}

IpcHandle IpcHandle::read(std::span<const char, ZE_MAX_IPC_HANDLE_SIZE> bytes, Kind kind) {
    const IpcHandle ours;
    IpcHandle handle;
    std::memcpy(&handle, bytes.data(), sizeof handle);
    if (handle.magic != ours.magic)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle is damaged, or was not made by Nadir");
    if (handle.version != ours.version)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_VERSION,
             "the IPC handle is of version {}; this driver reads version {}", handle.version, ours.version);
    if (handle.kind != kind)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle is not that of {}",
             kind == Kind::Memory      ? "memory"
             : kind == Kind::EventPool ? "an event pool"
                                       : "a counter-based event");
    return handle;
}

void IpcHandle::write(Bytes bytes) const {
    std::memcpy(bytes.data(), this, sizeof *this);
}

std::shared_ptr<os::SharedMemory> IpcHandle::open(uint64_t offset, uint64_t length) const {
    auto shared = os::SharedMemory::open(reference, descriptor);
    if (length == 0 || length > shared->size() || offset > shared->size() - length)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the IPC handle is damaged: it asks for {} bytes from {} on, of memory that has {}", length,
             offset, shared->size());
    return shared;
}

} // namespace nadir::core
