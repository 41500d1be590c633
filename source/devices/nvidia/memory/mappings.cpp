#include "devices/nvidia/memory/mappings.h"

#include "base/lazy.h"

namespace nadir::nvidia {

Mappings &Mappings::get() {
    return perProcess<Mappings>();
}

void Mappings::map(std::byte *start, size_t size, PhysicalPages &pages, size_t offset, os::Access access) {
    if (offset != 0 || size != pages.size)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "CUDA maps only the whole of physical memory, which has {} bytes; {} are asked for, from {} on",
             pages.size, size, offset);
    const std::lock_guard lock(mutex_);
    const auto entry = byStart_.insert({start, {size, pages.gpu.device(), pages.isOnHost()}}).first;
    try {
        cuda().memMap(start, size, 0, pages.handle(), 0);
        if (access != os::Access::None)
            setAccess(start, entry->second, access);
    } catch (const Error &) {
        cuda().memUnmap.attempt(start, size);
        byStart_.erase(entry);
        throw;
    }
}

Mappings::ByStart::iterator Mappings::requireWhole(std::byte *start, size_t size) {
    const auto found = byStart_.find(start);
    if (found == byStart_.end() || found->second.size != size)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "CUDA changes a mapping only as a whole, and the {} bytes at {} are a part of one", size,
             fmt::ptr(start));
    return found;
}

void Mappings::unmap(std::byte *start, size_t size) {
    const std::lock_guard lock(mutex_);
    const auto found = requireWhole(start, size);
    cuda().memUnmap(start, size);
    byStart_.erase(found);
}

void Mappings::protect(std::byte *start, size_t size, os::Access access) {
    const std::lock_guard lock(mutex_);
    setAccess(start, requireWhole(start, size)->second, access);
}

void Mappings::clear(std::byte *start, size_t size) noexcept {
    const std::lock_guard lock(mutex_);
    auto entry = byStart_.rangeAt(start);
    if (entry == byStart_.end())
        entry = byStart_.lower_bound(start);
    for (; entry != byStart_.end() && entry->first < start + size; entry = byStart_.erase(entry))
        cuda().memUnmap.attempt(const_cast<std::byte *>(entry->first), entry->second.size);
}

size_t Mappings::restAt(const void *address) const {
    const auto *byte = static_cast<const std::byte *>(address);
    const std::shared_lock lock(mutex_);
    const auto found = byStart_.rangeAt(byte);
    return found != byStart_.end() ? static_cast<size_t>(found->first + found->second.size - byte) : 0;
}

void Mappings::setAccess(std::byte *start, const Mapping &mapping, os::Access access) {
    const int flags = access == os::Access::None       ? Cuda::AccessDesc::none
                      : access == os::Access::ReadOnly ? Cuda::AccessDesc::read
                                                       : Cuda::AccessDesc::readAndWrite;
    const std::array<Cuda::AccessDesc, 2> users{
        {{{Cuda::Location::onDevice, mapping.device}, flags}, {{Cuda::Location::onHostNode, 0}, flags}}};
    cuda().memSetAccess(start, mapping.size, users.data(), mapping.isOnHost ? 2 : 1);
    // Every GPU reaches host memory. One that refuses is one that Nadir has left out.
    int count = 0;
    cuda().deviceGetCount(&count);
    for (int ordinal = 0; ordinal < count && mapping.isOnHost; ++ordinal) {
        Cuda::AccessDesc other{{Cuda::Location::onDevice, 0}, flags};
        cuda().deviceGet(&other.by.number, ordinal);
        if (other.by.number != mapping.device)
            cuda().memSetAccess.attempt(start, mapping.size, &other, 1);
    }
}

} // namespace nadir::nvidia
