#pragma once

#include "backend/adapter.h"

namespace nadir::core {

/// What the 64 bytes of an IPC handle hold. They work as they are in any process that may look into the
/// exporter's descriptors. Other programs send the first four as a descriptor, and put there what arrives.
/// oneCCL keeps only that descriptor, and leaves the other bytes zero. Such a handle is "bare".
struct IpcHandle {
    enum class Kind : uint8_t { Memory = 1, EventPool, Counter };
    using Bytes = std::span<char, ZE_MAX_IPC_HANDLE_SIZE>;

    /// The fields from `flags` on are left for the caller. The application may close the descriptor.
    static IpcHandle to(os::SharedMemory &memory, Kind kind);
    /// Throws unless it is one of this driver's, of this version and kind.
    static IpcHandle read(std::span<const char, ZE_MAX_IPC_HANDLE_SIZE> bytes, Kind kind);

    /// The descriptor of a handle that holds nothing else.
    static std::optional<int> bareDescriptorIn(std::span<const char, ZE_MAX_IPC_HANDLE_SIZE> bytes);

    /// Throws as read() does.
    void check(Kind expected) const;
    void write(Bytes bytes) const;
    /// The memory that it names, which must have that range.
    std::shared_ptr<os::SharedMemory> open(uint64_t offset, uint64_t length) const;

    int32_t descriptor = -1;
    std::array<char, 6> magic{'N', 'a', 'd', 'i', 'r', '\0'};
    /// Raised with any change of this structure, or of the layout of shared events, that an older driver
    /// would misread.
    uint8_t version = 1;
    Kind kind{};
    /// The memory's type, or the pool's or the event's flags.
    uint32_t flags = 0;
    os::SharedMemory::Reference reference{};
    /// Memory: its offset in bytes. A counter: its index.
    uint64_t position = 0;
    /// Memory: its bytes. A pool: its events. A counter: its goal.
    uint64_t amount = 0;
    /// Memory that lies in a slab with other allocations: the name of its lease, which `descriptor` then
    /// stands for instead of the memory. The lease's label is this handle. Otherwise 0.
    uint64_t lease = 0;
};

} // namespace nadir::core
