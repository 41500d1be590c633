#include "os_interface/windows/address_space.h"

#include "base/lazy.h"

namespace nadir::os {
namespace {

std::byte *allocateAt(const void *address, size_t size, bool committed) {
    // Other allocations go to the lowest free address, and so stay out of the gaps that clear() opens.
    return static_cast<std::byte *>(VirtualAlloc(const_cast<void *>(address), size,
                                                 MEM_RESERVE | (committed ? MEM_COMMIT : MEM_TOP_DOWN),
                                                 committed ? PAGE_READWRITE : PAGE_NOACCESS));
}

std::byte *allocateAligned(size_t size, size_t alignment, bool committed) {
    if (alignment <= mappingSize())
        return allocateAt(nullptr, size, committed);
    // Another thread may take the room between finding it and asking for it.
    for (int attempt = 0; attempt < 16; ++attempt) {
        size_t space = size + alignment;
        void *room = allocateAt(nullptr, space, false);
        if (room == nullptr)
            return nullptr;
        VirtualFree(room, 0, MEM_RELEASE);
        if (std::byte *start = allocateAt(std::align(alignment, size, room, space), size, committed))
            return start;
    }
    return nullptr;
}

} // namespace

DWORD protectionFor(Access access) {
    return access == Access::None       ? PAGE_NOACCESS
           : access == Access::ReadOnly ? PAGE_READONLY
                                        : PAGE_READWRITE;
}

AddressSpace &AddressSpace::get() {
    return perProcess<AddressSpace>();
}

std::byte *AddressSpace::claim(const void *wish, size_t size, size_t alignment, bool committed) {
    const std::lock_guard lock(mutex_);
    const bool canBeHad = wish != nullptr && reinterpret_cast<uintptr_t>(wish) % mappingSize() == 0;
    std::byte *start = canBeHad ? allocateAt(wish, size, committed) : nullptr;
    if (start == nullptr)
        start = allocateAligned(size, alignment, committed);
    if (start != nullptr)
        pieces_[start] = {start + size, committed ? Kind::Committed : Kind::Reserved};
    return start;
}

void AddressSpace::release(std::byte *start, size_t size) noexcept try {
    const std::lock_guard lock(mutex_);
    clear(start, start + size);
} catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the addresses stay taken.
}

void AddressSpace::mapView(std::byte *start, size_t size, HANDLE section, size_t offset) {
    const std::lock_guard lock(mutex_);
    clear(start, start + size);
    if (MapViewOfFileEx(section, FILE_MAP_WRITE, static_cast<DWORD>(offset >> 32), static_cast<DWORD>(offset),
                        size, start) == nullptr) {
        const DWORD error = GetLastError();
        reserveAt(start, start + size);
        SetLastError(error);
        failSystem("map", "memory");
    }
    pieces_[start] = {start + size, Kind::View};
}

void AddressSpace::vacate(std::byte *start, size_t size) {
    const std::lock_guard lock(mutex_);
    clear(start, start + size);
    reserveAt(start, start + size);
}

void AddressSpace::protect(std::byte *start, size_t size, Access access) {
    const std::lock_guard lock(mutex_);
    std::byte *const end = start + size;
    for (auto piece = firstAfter(start); piece != pieces_.end() && piece->first < end; ++piece) {
        std::byte *const from = std::max(start, piece->first);
        if (DWORD before = 0; VirtualProtect(from, std::min(end, piece->second.end) - from,
                                             protectionFor(access), &before) == 0)
            failSystem("change", "the access to memory");
    }
}

AddressSpace::Pieces::iterator AddressSpace::firstAfter(std::byte *start) {
    const auto next = pieces_.upper_bound(start);
    return next != pieces_.begin() && std::prev(next)->second.end > start ? std::prev(next) : next;
}

AddressSpace::Pieces::iterator AddressSpace::drop(Pieces::iterator piece) noexcept {
    if (piece->second.kind == Kind::View)
        UnmapViewOfFile(piece->first);
    else
        VirtualFree(piece->first, 0, MEM_RELEASE);
    return pieces_.erase(piece);
}

void AddressSpace::reserveAt(std::byte *start, std::byte *end) {
    if (start >= end)
        return;
    if (allocateAt(start, end - start, false) == nullptr)
        failSystem("keep", "a reserved range of addresses");
    pieces_[start] = {end, Kind::Reserved};
}

void AddressSpace::clear(std::byte *start, std::byte *end) {
    const auto first = firstAfter(start);
    const auto last = pieces_.lower_bound(end);
    if (first == last)
        return;
    std::byte *const low = first->first;
    const Piece top = std::prev(last)->second;
    if ((low < start && first->second.kind != Kind::Reserved) ||
        (top.end > end && top.kind != Kind::Reserved))
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
             "Windows unmaps memory only as it was mapped, and not in parts");
    for (auto piece = first; piece != last;)
        piece = drop(piece);
    reserveAt(low, start);
    reserveAt(end, top.end);
}

} // namespace nadir::os
