#include "devices/intel/memory/placed_buffer.h"

#include "base/numbers.h"

#include <bit>

namespace nadir::intel {

const void *suggestAddresses(size_t size) {
    // Addresses come round again as late as they can. On i915, a batch that puts an object where a freed one
    // was waits for all work that was under way then. And a stale pointer faults.
    constexpr uintptr_t regionStart = uintptr_t{104} << 40; // Between the heap and the libraries.
    constexpr uintptr_t regionBytes = uintptr_t{16} << 40;
    static std::atomic<uintptr_t> taken{0};
    return std::bit_cast<const void *>(regionStart +
                                       taken.fetch_add(roundUp(size, bufferAlignment)) % regionBytes);
}

Addresses reserveAligned(size_t size, size_t alignment) {
    alignment = std::max(alignment, bufferAlignment);
    const size_t room = roundUp(size, bufferAlignment) + alignment;
    std::byte *reserved = os::reserveAddresses(suggestAddresses(room), room);
    return {reserved + (-reinterpret_cast<uintptr_t>(reserved) % alignment),
            [=](std::byte *) { os::releaseAddresses(reserved, room); }};
}

PlacedBuffer::PlacedBuffer(AddressMap &map, std::shared_ptr<Buffer> buffer, Addresses addresses)
    : map_(map),
      buffer_(std::move(buffer)),
      addresses_(std::move(addresses)),
      size_(roundUp(buffer_->size(), os::pageSize())) {}

std::shared_ptr<PlacedBuffer> PlacedBuffer::create(AddressMap &map, std::shared_ptr<Buffer> buffer,
                                                   Addresses addresses) {
    std::shared_ptr<PlacedBuffer> placed(new PlacedBuffer(map, std::move(buffer), std::move(addresses)));
    map.map(placed->data(), placed->size_, *placed->buffer_, 0, os::Access::ReadWrite, placed);
    return placed;
}

} // namespace nadir::intel
