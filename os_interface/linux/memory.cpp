#include "os_interface/memory.h"

#include "os_interface/linux/descriptor.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace nadir::os {

size_t pageSize() {
    return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

Pages::Pages(size_t size, size_t alignment) {
    constexpr size_t hugePage = size_t{2} << 20;
    const size_t page = pageSize();
    const bool huge = size >= hugePage;
    alignment = std::max(alignment, huge ? hugePage : page);
    if (size > SIZE_MAX / 4 || alignment > SIZE_MAX / 4)
        throw std::bad_alloc();
    size = (std::max<size_t>(size, 1) + page - 1) / page * page;

    // Map enough to hold an aligned range, then give back both ends.
    size_t space = size + alignment - page;
    void *const mapped = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        throw std::bad_alloc();
    void *aligned = mapped;
    auto *start = static_cast<std::byte *>(std::align(alignment, size, aligned, space));
    if (start != mapped)
        munmap(mapped, static_cast<size_t>(start - static_cast<std::byte *>(mapped)));
    if (space > size)
        munmap(start + size, space - size);
    memory_ = {start, Unmap{size}};
    if (huge)
        madvise(start, size, MADV_HUGEPAGE); // Only advice: small pages work too.
}

void Pages::makeExecutable(size_t size) {
    if (mprotect(memory_.get(), size, PROT_READ | PROT_EXEC) != 0)
        failSystem(errno, "map", "executable memory");
}

void Pages::Unmap::operator()(std::byte *address) const noexcept {
    munmap(address, size);
}

} // namespace nadir::os
