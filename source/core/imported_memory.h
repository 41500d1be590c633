#pragma once

#include "backend/memory.h"
#include "backend/resources.h"
#include "base/range_map.h"

#include <mutex>
#include <shared_mutex>
#include <vector>

namespace nadir::core {

class Driver;

/// The application's own memory that a driver's devices reach directly. Any thread may use it.
///
/// An import is any range of bytes, but only whole pages can be pinned, and neighbouring imports may meet in
/// one. So an import pins its partial first page, its whole pages and its partial last page separately, and
/// the partial ones are shared.
///
/// The application may unmap the memory as soon as an import has ended. Unlike a free, that end cannot be
/// deferred: it waits for the commands that may be using the pages.
class ImportedMemory {
public:
    explicit ImportedMemory(Driver &driver) : driver_(driver) {}

    /// Does nothing if an earlier import holds all of the range.
    void import(void *start, size_t size);
    /// Ends the import that holds the address.
    void release(const void *address);
    /// The start of the import that holds the address, or null.
    void *startOf(const void *address) const;
    /// It takes no lock.
    bool isEmpty() const { return isEmpty_.load(std::memory_order_relaxed); }

    /// An import of whole pages that lasts as long as the block.
    std::shared_ptr<backend::Block> map(void *start, size_t size, os::Access access);

private:
    class Mapping;
    struct Pages {
        std::byte *start;
        size_t size;
    };
    struct Import {
        size_t size;
        /// A Mapping ends it, and release() does not.
        bool isMapping;
        /// Each is in `pinned_`.
        std::vector<Pages> pages;
        /// Of a mapping: the imports that it has made needless, and that have not been released.
        size_t importsWithin = 0;
        /// The driver's allocation that it lies in, if any. It then has no pages.
        backend::ResourceId allocation = backend::plainMemoryId;
    };
    struct Pinned {
        std::unique_ptr<backend::Pin> pin;
        uint32_t imports = 0;
    };

    static std::vector<Pages> pagesOf(std::byte *start, size_t size);

    // The callers of these hold `changing_`.
    void add(std::byte *start, Import import, os::Access access);
    void remove(std::byte *start) noexcept;
    /// Ends the imports in this range whose allocations have been freed. They say nothing of what is there
    /// now.
    void removeFreed(std::byte *start, size_t size);
    void unpin(std::span<const Pages> pages) noexcept;

    Driver &driver_;
    /// Held through a whole change, which may wait for devices.
    std::mutex changing_;
    /// For startOf(). Changing `imports_` takes both mutexes, and reading it either.
    mutable std::shared_mutex importsMutex_;
    RangeMap<std::byte *, Import> imports_;
    std::atomic<bool> isEmpty_{true};
    std::map<std::byte *, Pinned> pinned_;
};

} // namespace nadir::core
