#include "core/allocations.h"

#include "base/error.h"

namespace nadir::core {
namespace {

uintptr_t numberOf(const void *address) {
    return reinterpret_cast<uintptr_t>(address);
}

} // namespace

void *Allocations::add(backend::Memory memory, size_t size, ze_memory_type_t type, Device *device) {
    static std::atomic<uint64_t> lastId{0};
    std::byte *base = memory.get();
    const std::lock_guard lock(mutex_);
    entries_.emplace(numberOf(base), Entry{{base, size, type, device, ++lastId}, std::move(memory)});
    return base;
}

void Allocations::free(const void *base) {
    std::unique_lock lock(mutex_);
    const auto entry = entries_.extract(numberOf(base));
    lock.unlock(); // Giving memory back can be slow.
    if (!entry)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is not the start of a live allocation of this context",
             base);
}

std::optional<Allocation> Allocations::find(const void *address) const {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.lower_bound(numberOf(address));
    if (found == entries_.end() || numberOf(address) - found->first >= found->second.allocation.size)
        return std::nullopt;
    return found->second.allocation;
}

Allocation Allocations::require(const void *address, const char *name) const {
    const auto allocation = find(address);
    if (!allocation)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is {}, which is in no allocation of this context", name,
             address);
    return *allocation;
}

void Allocations::checkRange(const void *start, size_t size, const char *name) const {
    if (size > PTRDIFF_MAX || size > UINTPTR_MAX - numberOf(start))
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "{} bytes at {} do not fit in the address space", size, name);
    if (const auto allocation = find(start)) {
        const size_t left = allocation->size - (numberOf(start) - numberOf(allocation->base));
        if (size > left)
            fail(ZE_RESULT_ERROR_INVALID_SIZE,
                 "{} bytes are asked for at {}, but its allocation ends after {}", size, name, left);
    }
}

} // namespace nadir::core
