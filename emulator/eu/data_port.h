// The way from the threads of a walker to global memory, directly or through surfaces.
#pragma once

#include "eu/bits.h"
#include "eu/image.h"
#include "eu/launch.h"

#include <map>

namespace nadir::emulator::eu {

struct Surface {
    enum class Type : std::uint8_t { buffer = 4, scratch = 6, null = 7 };

    /// How the kernel named it.
    const char *heap = "";
    std::uint32_t name = 0;
    std::array<std::uint32_t, 16> state{};
    Type type{};
    std::uint64_t base = 0;
    /// A buffer's are bytes, and scratch space's are slots of `pitch` bytes.
    std::uint64_t elements = 0;
    std::uint32_t pitch = 0;
    /// Unless it is raw or null.
    std::optional<Image> image;
};

/// Of a buffer or of scratch space.
inline std::uint64_t entriesOf(const std::array<std::uint32_t, 16> &state) {
    return 1ULL + (field(state[2], 6, 0) | (field(state[2], 29, 16) << 7) | (field(state[3], 31, 21) << 21));
}

class DataPort {
public:
    DataPort(const Launch &launch, const Memory &memory)
        : launch_(launch),
          memory_(memory),
          addressMask_((1ULL << (launch.pipeline.generation == Generation::xeHpc ? 57 : 48)) - 1) {}

    void read(std::uint64_t address, std::byte *bytes, std::size_t size) {
        if (const std::byte *found = find(address, size))
            std::memcpy(bytes, found, size);
        else
            memory_.read(address, {bytes, size});
    }
    void write(std::uint64_t address, const std::byte *bytes, std::size_t size) {
        if (std::byte *found = find(address, size))
            std::memcpy(found, bytes, size);
        else
            memory_.write(address, {bytes, size});
    }
    /// Null if the emulator does not have the bytes in one piece.
    std::byte *find(std::uint64_t address, std::size_t size) {
        constexpr std::uint64_t pageSize = 4096;
        const std::uint64_t number = address / pageSize, offset = address % pageSize;
        if (offset + size > pageSize)
            return nullptr;
        // Buffers tend to be aligned alike.
        Page &page = pages_[(number * 0x9e3779b97f4a7c15) >> 56];
        if (page.number != number)
            page = {number, memory_.find(number * pageSize, pageSize)};
        return page.bytes == nullptr ? nullptr : page.bytes + offset;
    }
    void checkAtomic(std::uint64_t address) const { memory_.checkAtomic(address); }
    /// Memory may have been unbound since find() was last called.
    void forgetPages() { pages_.fill({}); }

    /// Without the copies of its sign that make an address canonical.
    std::uint64_t plainAddress(std::uint64_t address) const {
        if (address > addressMask_ && (address | (addressMask_ >> 1)) != ~0ULL)
            refuse("the address {:#x} is not canonical", address);
        return address & addressMask_;
    }

    const Surface &boundSurface(std::uint32_t index);
    const Surface &surfaceAt(std::uint32_t offset);
    const Surface &bindlessSurfaceAt(std::uint32_t offset);
    const std::map<std::uint64_t, Surface> &usedSurfaces() const { return surfaces_; }

private:
    struct Page {
        std::uint64_t number = ~0ULL;
        std::byte *bytes = nullptr;
    };

    const Surface &surface(std::uint64_t address, const char *heap, std::uint32_t name);

    const Launch &launch_;
    const Memory &memory_;
    std::uint64_t addressMask_;
    std::array<Page, 256> pages_;
    std::map<std::uint64_t, Surface> surfaces_;
};

} // namespace nadir::emulator::eu
