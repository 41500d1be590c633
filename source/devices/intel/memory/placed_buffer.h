#pragma once

#include "devices/intel/memory/address_map.h"

namespace nadir::intel {

/// Addresses of the CPU, which go back to where they came from with this object.
using Addresses = std::unique_ptr<std::byte, std::function<void(std::byte *)>>;

/// Of a buffer's address: one page table then holds nothing else, and large pages can be used.
inline constexpr size_t bufferAlignment = size_t{2} << 20;

/// An aligned start for `size` bytes that are probably free.
const void *suggestAddresses(size_t size);

/// Addresses with nothing behind them. They touch no others that this has returned.
Addresses reserveAligned(size_t size, size_t alignment);

/// The whole of a buffer, at an address.
class PlacedBuffer final : public backend::Block {
public:
    static std::shared_ptr<PlacedBuffer> create(AddressMap &map, std::shared_ptr<Buffer> buffer,
                                                Addresses addresses);
    PlacedBuffer(const PlacedBuffer &) = delete;
    PlacedBuffer &operator=(const PlacedBuffer &) = delete;
    ~PlacedBuffer() override { map_.release(data(), size_); }

    std::byte *data() const override { return addresses_.get(); }
    Backing share(const std::function<void()> &) override { return {buffer_}; }

private:
    PlacedBuffer(AddressMap &map, std::shared_ptr<Buffer> buffer, Addresses addresses);

    AddressMap &map_;
    std::shared_ptr<Buffer> buffer_;
    Addresses addresses_;
    size_t size_;
};

} // namespace nadir::intel
