#include "base/numbers.h"
#include "os_interface/windows/address_space.h"

#include <algorithm>
#include <new>

namespace nadir::os {
namespace {

SYSTEM_INFO systemInfo() {
    SYSTEM_INFO info{};
    GetSystemInfo(&info);
    return info;
}

} // namespace

size_t pageSize() {
    static const size_t size = systemInfo().dwPageSize;
    return size;
}

size_t mappingSize() {
    static const size_t size = systemInfo().dwAllocationGranularity;
    return size;
}

std::byte *reserveAddresses(const void *wish, size_t size) {
    if (std::byte *start = AddressSpace::get().claim(wish, size, 0, false))
        return start;
    fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "the address space has no free range of {} bytes", size);
}

void releaseAddresses(std::byte *start, size_t size) noexcept {
    AddressSpace::get().release(start, size);
}

void unmapPages(std::byte *start, size_t size) {
    AddressSpace::get().vacate(start, size);
}

// What the heap has handed out cannot be replaced.
bool renewPages(std::byte *, size_t, Access) noexcept {
    return false;
}

// Windows would count them as committed. The sanitizers that want this are Linux's only.
void showZeros(std::byte *, size_t) {}

void protectPages(std::byte *start, size_t size, Access access) {
    AddressSpace::get().protect(start, size, access);
}

bool isMapped(std::byte *start, size_t size) {
    MEMORY_BASIC_INFORMATION region{};
    for (size_t done = 0; done < size; done += region.RegionSize)
        if (VirtualQuery(start + done, &region, sizeof region) == 0 || region.State != MEM_COMMIT)
            return false;
    return true;
}

// Windows takes a node only for new addresses. A page comes from the node of the thread that first touches
// it.
void preferNode(std::byte *, size_t, unsigned) noexcept {}

Pages::Pages(size_t size, size_t alignment) {
    if (size > SIZE_MAX / 4 || alignment > SIZE_MAX / 4)
        throw std::bad_alloc();
    size = roundUp(std::max<size_t>(size, 1), pageSize());
    memory_ = {AddressSpace::get().claim(nullptr, size, alignment, true), Unmap{size}};
    if (!memory_)
        throw std::bad_alloc();
}

void Pages::Unmap::operator()(std::byte *address) const noexcept {
    releaseAddresses(address, size);
}

} // namespace nadir::os
