#include "devices/host/memory/page_pool.h"

#include <bit>
#include <cstring>

namespace nadir::host {
namespace {

constexpr size_t pagesOfSlab = 256;
/// The memory of any more free pages goes back to the system.
constexpr size_t mostKeptPages = 1024;

} // namespace

std::byte *PagePool::take() {
    std::unique_lock lock(mutex_);
    const bool wasUsed = !used_.empty();
    if (!wasUsed && untouched_.empty())
        grow();
    auto &pages = wasUsed ? used_ : untouched_;
    std::byte *page = pages.back();
    pages.pop_back();
    lock.unlock();
    if (wasUsed)
        std::memset(page, 0, os::pageSize());
    return page;
}

void PagePool::giveBack(std::byte *page) noexcept {
    const std::lock_guard lock(mutex_);
    const bool isRenewed =
        used_.size() >= mostKeptPages && os::renewPages(page, os::pageSize(), os::Access::ReadWrite);
    (isRenewed ? untouched_ : used_).push_back(page);
}

void PagePool::grow() {
    const size_t room = std::bit_ceil((slabs_.size() + 1) * pagesOfSlab);
    used_.reserve(room);
    untouched_.reserve(room);
    std::byte *start = slabs_.emplace_back(pagesOfSlab * os::pageSize()).data();
    for (size_t page = pagesOfSlab; page-- > 0;)
        untouched_.push_back(start + page * os::pageSize());
}

} // namespace nadir::host
