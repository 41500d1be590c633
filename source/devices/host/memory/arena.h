#pragma once

#include "common/memory/range_allocator.h"

#include <memory>
#include <mutex>

namespace nadir::host {

/// A range of addresses that only ever holds allocations, as a GPU's heap does.
///
/// A sanitizer marks freed memory in its shadow, and clears the mark only when it allocates there again. If
/// the C library had those addresses back, a module's variables or the application's own memory could come
/// to lie under the mark, and be reported as used after a free.
///
/// Any thread may use it. It must outlive what it has handed out.
class Arena {
public:
    struct GiveBack {
        Arena *arena;
        size_t size;
        void operator()(std::byte *start) const noexcept;
    };
    using Pages = std::unique_ptr<std::byte, GiveBack>;

    /// It takes only addresses, and never releases them.
    explicit Arena(size_t size);

    /// Zeroed, whole pages. Throws std::bad_alloc.
    Pages take(size_t size, size_t alignment);

private:
    std::mutex mutex_;
    backend::RangeAllocator free_;
};

} // namespace nadir::host
