#include "os_interface/memory.h"

#include "base/error.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/linux/protection.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <new>

namespace nadir::os {

size_t pageSize() {
    return static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

size_t mappingSize() {
    return pageSize();
}

std::byte *reserveAddresses(const void *wish, size_t size) {
    void *start =
        mmap(const_cast<void *>(wish), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "the address space has no free range of {} bytes", size);
    return static_cast<std::byte *>(start);
}

void releaseAddresses(std::byte *start, size_t size) noexcept {
    munmap(start, size);
}

bool renewPages(std::byte *start, size_t size, Access access) noexcept {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | (access == Access::None ? MAP_NORESERVE : 0);
    return mmap(start, size, protectionFor(access), flags, -1, 0) != MAP_FAILED;
}

void unmapPages(std::byte *start, size_t size) {
    if (!renewPages(start, size, Access::None))
        fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "the process has too many mappings to split one");
}

void showZeros(std::byte *start, size_t size) {
    protectPages(start, size, Access::ReadOnly);
    madvise(start, size, MADV_DONTDUMP);
}

void protectPages(std::byte *start, size_t size, Access access) {
    if (mprotect(start, size, protectionFor(access)) != 0)
        failSystem(errno, "change", "the access to memory");
}

// With MS_ASYNC it only looks for gaps.
bool isMapped(std::byte *start, size_t size) {
    return msync(start, size, MS_ASYNC) == 0;
}

void preferNode(std::byte *start, size_t size, unsigned node) noexcept {
    constexpr unsigned mostNodes = 1024;
    std::array<uint64_t, mostNodes / 64> mask{};
    if (node >= mostNodes)
        return;
    mask[node / 64] = uint64_t{1} << node % 64;
    // Where this is refused, a page comes from the node of the thread that first touches it.
    syscall(SYS_mbind, start, size, MPOL_PREFERRED, mask.data(), mostNodes + 1, 0);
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
