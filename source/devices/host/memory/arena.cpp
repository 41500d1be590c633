#include "devices/host/memory/arena.h"

#include "os_interface/memory.h"

#include <new>

namespace nadir::host {

Arena::Arena(size_t size) {
    free_.give(os::reserveAddresses(nullptr, size), size);
}

Arena::Pages Arena::take(size_t size, size_t alignment) {
    std::unique_lock lock(mutex_);
    Pages pages(free_.take(size, alignment), {this, size});
    lock.unlock();
    if (!pages || !os::renewPages(pages.get(), size, os::Access::ReadWrite))
        throw std::bad_alloc();
    return pages;
}

void Arena::GiveBack::operator()(std::byte *start) const noexcept {
    // They stay writable, because a sanitizer that recovers lets a use after a free go ahead. If this fails,
    // only the memory stays too: take() renews them again.
    os::renewPages(start, size, os::Access::ReadWrite);
    const std::lock_guard lock(arena->mutex_);
    arena->free_.tryToGive(start, size);
}

} // namespace nadir::host
