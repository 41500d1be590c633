#pragma once

#include "base/range_map.h"
#include "devices/intel/memory/buffer.h"

#include <atomic>
#include <shared_mutex>

namespace nadir::intel {

class PlacedBuffer;

/// What is at each address that the back end has handed out, and which GPUs have it bound. An address means
/// the same to the CPU and to every GPU.
///
/// System memory is bound on every open GPU. A GPU's own memory is bound there, and on another once that is
/// seen to need it. Any thread may call anything, and a call that throws has changed nothing.
class AddressMap {
public:
    void addGpu(Gpu &gpu);
    bool hasSeveralGpus() const { return several_; }

    /// The CPU's addresses are the caller's to reserve and release.
    void reserve(std::byte *start, size_t size);
    void release(std::byte *start, size_t size) noexcept;

    // These take reserved addresses. A buffer outlives its mappings.
    void map(std::byte *start, size_t size, Buffer &buffer, size_t offset, os::Access access,
             std::weak_ptr<PlacedBuffer> placed = {});
    void unmap(std::byte *start, size_t size);
    void protect(std::byte *start, size_t size, os::Access access);

    /// Binds pages of the application's own, until release(). Throws if the back end has any of them already.
    void pin(std::byte *start, Buffer &pages, os::Access access);
    /// They stay bound, but reach() takes them for plain memory.
    void retire(std::byte *start) noexcept;

    struct Reach {
        /// The one that asked, if it can reach the bytes, or else their owner. Null for plain memory.
        Gpu *gpu = nullptr;
        /// Whether the CPU reaches them at full speed.
        bool cpu = true;
    };
    /// Binds them on `gpu` first, if it lacks them and the kernel allows that.
    Reach reach(Gpu &gpu, const void *start, size_t size);

    /// Where the same object is placed already, or null.
    std::shared_ptr<PlacedBuffer> findPlaced(const Buffer &buffer) const;
    bool isHostVisible(const void *address) const;
    /// Empty if nothing is mapped there.
    std::span<std::byte> rangeAround(const void *address) const;

private:
    struct Range {
        size_t size = 0;
        /// Null where the addresses are only reserved.
        Buffer *buffer = nullptr;
        size_t offset = 0;
        os::Access access = os::Access::None;
        /// They have it bound, unless there is no access.
        std::vector<Gpu *> users;
        /// Empty for virtual memory.
        std::weak_ptr<PlacedBuffer> placed;
        enum class Origin : uint8_t { Driver, Pinned, Retired };
        Origin origin = Origin::Driver;

        void dropFront(size_t bytes) {
            size -= bytes;
            offset += bytes;
        }
    };
    using Ranges = RangeMap<std::byte *, Range>;

    void requireWhole(std::byte *start, size_t size) const;
    static void bindAll(std::byte *start, const Range &range);
    static void unbindAll(std::byte *start, const Range &range) noexcept;
    static bool tryToAdd(Gpu &gpu, std::byte *start, Range &range);

    mutable std::shared_mutex mutex_;
    Ranges ranges_;
    std::vector<Gpu *> gpus_;
    std::atomic<bool> several_{false};
};

} // namespace nadir::intel
