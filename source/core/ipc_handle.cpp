#include "core/ipc_handle.h"

#include "base/error.h"

#include <algorithm>
#include <cstring>

namespace nadir::core {

static_assert(sizeof(IpcHandle) == ZE_MAX_IPC_HANDLE_SIZE &&
              std::has_unique_object_representations_v<IpcHandle>);

IpcHandle IpcHandle::to(os::SharedMemory &memory, Kind kind) {
    return {.descriptor = memory.lend(), .kind = kind, .reference = memory.reference()};
}

IpcHandle IpcHandle::read(std::span<const char, ZE_MAX_IPC_HANDLE_SIZE> bytes, Kind kind) {
    IpcHandle handle;
    std::memcpy(&handle, bytes.data(), sizeof handle);
    handle.check(kind);
    return handle;
}

void IpcHandle::check(Kind expected) const {
    const IpcHandle ours;
    if (magic != ours.magic)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle is damaged, or was not made by Nadir");
    if (version != ours.version)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_VERSION,
             "the IPC handle is of version {}; this driver reads version {}", version, ours.version);
    if (kind != expected)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle is not that of {}",
             expected == Kind::Memory      ? "memory"
             : expected == Kind::EventPool ? "an event pool"
                                           : "a counter-based event");
}

std::optional<int> IpcHandle::bareDescriptorIn(std::span<const char, ZE_MAX_IPC_HANDLE_SIZE> bytes) {
    int32_t descriptor = 0;
    std::memcpy(&descriptor, bytes.data(), sizeof descriptor);
    // Nothing but zeros is a handle that was never filled, and does not mean standard input.
    if (descriptor == 0 || std::ranges::any_of(bytes.subspan(sizeof descriptor), std::identity()))
        return std::nullopt;
    return descriptor;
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
