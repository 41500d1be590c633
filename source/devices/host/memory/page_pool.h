#pragma once

#include "os_interface/memory.h"

#include <mutex>
#include <vector>

namespace nadir::host {

/// Single pages, for the smallest allocations. Aligning one on the heap would touch two.
class PagePool {
public:
    /// A page of zeros. Throws std::bad_alloc.
    std::byte *take();
    void giveBack(std::byte *page) noexcept;

private:
    void grow();

    std::mutex mutex_;
    std::vector<os::Pages> slabs_;
    /// Each has room for every page, so that giving one back cannot fail.
    std::vector<std::byte *> used_, untouched_;
};

} // namespace nadir::host
