#include "devices/intel/memory/address_map.h"

#include "base/error.h"
#include "base/log.h"
#include "devices/intel/gpu.h"

namespace nadir::intel {

void AddressMap::addGpu(Gpu &gpu) {
    const std::lock_guard lock(mutex_);
    gpus_.push_back(&gpu);
    several_ = gpus_.size() > 1;
    for (auto &[start, range] : ranges_)
        if (range.buffer != nullptr && range.buffer->isSystem())
            tryToAdd(gpu, start, range);
}

void AddressMap::requireWhole(std::byte *start, size_t size) const {
    for (const std::byte *end : {start, start + size})
        if (const auto range = ranges_.rangeAt(end); range != ranges_.end() && range->first != end)
            for (Gpu *user : range->second.users)
                if (!user->connection().unbindsParts())
                    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                         "{} is inside a mapping, and i915 changes only whole ones",
                         static_cast<const void *>(end));
}

void AddressMap::bindAll(std::byte *start, const Range &range) {
    if (range.access == os::Access::None)
        return;
    for (auto user = range.users.begin(); user != range.users.end(); ++user) {
        try {
            range.buffer->bind(**user, start, range.size, range.offset, range.access == os::Access::ReadOnly);
        } catch (...) {
            for (Gpu *earlier : std::ranges::subrange(range.users.begin(), user))
                earlier->connection().unbind(start, range.size);
            throw;
        }
    }
}

void AddressMap::unbindAll(std::byte *start, const Range &range) noexcept {
    if (range.access != os::Access::None)
        for (Gpu *user : range.users)
            user->connection().unbind(start, range.size);
}

bool AddressMap::tryToAdd(Gpu &gpu, std::byte *start, Range &range) {
    if (std::ranges::count(range.users, &gpu) != 0)
        return true;
    range.users.reserve(range.users.size() + 1);
    try {
        bindAll(start, {range.size, range.buffer, range.offset, range.access, {&gpu}});
    } catch (const Error &error) {
        log(LogLevel::Info, text("a GPU cannot reach another's memory: {}", error.what()));
        return false;
    }
    range.users.push_back(&gpu);
    return true;
}

void AddressMap::reserve(std::byte *start, size_t size) {
    const std::lock_guard lock(mutex_);
    ranges_.emplace(start, Range{size});
}

void AddressMap::release(std::byte *start, size_t size) noexcept try {
    const std::lock_guard lock(mutex_);
    const auto ranges = ranges_.cutOut(start, size);
    for (const auto &[address, range] : ranges)
        unbindAll(address, range);
    ranges_.erase(ranges.begin(), ranges.end());
} catch (const std::bad_alloc &) {
    log(LogLevel::Warning,
        "a freed reservation stays in the address map, as there is no memory to split its range");
}

void AddressMap::map(std::byte *start, size_t size, Buffer &buffer, size_t offset, os::Access access,
                     std::weak_ptr<PlacedBuffer> placed) {
    Range range{size, &buffer, offset, access, {&buffer.owner()}, std::move(placed)};
    try {
        if (buffer.isHostVisible()) {
            buffer.mapForCpu(start, size, offset);
            if (access != os::Access::ReadWrite)
                os::protectPages(start, size, access);
        }
        bindAll(start, range);
    } catch (...) {
        os::renewPages(start, size, os::Access::None);
        throw;
    }
    const std::lock_guard lock(mutex_);
    try {
        if (buffer.isSystem())
            for (Gpu *gpu : gpus_)
                tryToAdd(*gpu, start, range);
        Ranges made;
        made.emplace(start, range);
        const auto reserved = ranges_.cutOut(start, size);
        ranges_.erase(reserved.begin(), reserved.end());
        ranges_.merge(made);
    } catch (...) {
        unbindAll(start, range);
        os::renewPages(start, size, os::Access::None);
        throw;
    }
}

void AddressMap::unmap(std::byte *start, size_t size) {
    const std::lock_guard lock(mutex_);
    requireWhole(start, size);
    for (auto &[address, range] : ranges_.cutOut(start, size)) {
        unbindAll(address, range);
        range = {range.size};
    }
    os::renewPages(start, size, os::Access::None);
}

void AddressMap::protect(std::byte *start, size_t size, os::Access access) {
    const std::lock_guard lock(mutex_);
    requireWhole(start, size);
    for (auto &[address, range] : ranges_.cutOut(start, size)) {
        if (range.buffer == nullptr || range.access == access)
            continue;
        const auto change = [&, address = address, &range = range](os::Access to) {
            if (range.buffer->isHostVisible())
                os::protectPages(address, range.size, to);
            range.access = to;
            bindAll(address, range);
        };
        unbindAll(address, range);
        const os::Access before = range.access;
        try {
            change(access);
        } catch (...) {
            change(before);
            throw;
        }
    }
}

void AddressMap::pin(std::byte *start, Buffer &pages, os::Access access) {
    Ranges made;
    Range &range =
        made[start] = {pages.size(), &pages, 0, access, {&pages.owner()}, {}, Range::Origin::Pinned};
    const std::lock_guard lock(mutex_);
    if (const auto other = ranges_.firstWithin(start, range.size); other != ranges_.end())
        fail(ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "the range overlaps the driver's memory at {}",
             static_cast<void *>(other->first));
    range.users.reserve(gpus_.size() + 1);
    bindAll(start, range);
    try {
        for (Gpu *gpu : gpus_)
            tryToAdd(*gpu, start, range);
    } catch (...) {
        unbindAll(start, range);
        throw;
    }
    ranges_.merge(made);
}

void AddressMap::retire(std::byte *start) noexcept {
    const std::lock_guard lock(mutex_);
    ranges_.find(start)->second.origin = Range::Origin::Retired;
}

AddressMap::Reach AddressMap::reach(Gpu &gpu, const void *start, size_t size) {
    const std::byte *end = static_cast<const std::byte *>(start) + size;
    const auto look = [&](auto isReached) {
        const auto first = ranges_.rangeAt(static_cast<const std::byte *>(start));
        // Plain memory may go on where pinned pages end.
        if (first != ranges_.end() && first->second.origin != Range::Origin::Driver &&
            !ranges_.covers(static_cast<const std::byte *>(start), size,
                            [](const Range &range) { return range.origin == Range::Origin::Pinned; }))
            return Reach{};
        Reach reach{first != ranges_.end() ? &gpu : nullptr};
        for (auto each = first; each != ranges_.end() && (each == first || each->first < end); ++each) {
            const Range &range = each->second;
            // What is not mapped is left to the GPU, whose fault does not end the process.
            reach.cpu = reach.cpu && range.access == os::Access::ReadWrite && range.buffer->isSystem();
            if (range.buffer != nullptr && !isReached(each->first, range))
                reach.gpu = &range.buffer->owner();
        }
        return reach;
    };
    {
        const std::shared_lock lock(mutex_);
        const Reach reach =
            look([&](std::byte *, const Range &range) { return std::ranges::count(range.users, &gpu) != 0; });
        if (reach.gpu == nullptr || reach.gpu == &gpu)
            return reach;
    }
    const std::lock_guard lock(mutex_);
    return look(
        [&](std::byte *address, const Range &) { return tryToAdd(gpu, address, ranges_.at(address)); });
}

std::shared_ptr<PlacedBuffer> AddressMap::findPlaced(const Buffer &buffer) const {
    const std::shared_lock lock(mutex_);
    for (const auto &[start, range] : ranges_)
        if (range.buffer != nullptr && range.buffer->canStandFor(buffer))
            return range.placed.lock();
    return nullptr;
}

bool AddressMap::isHostVisible(const void *address) const {
    const std::shared_lock lock(mutex_);
    const auto range = ranges_.rangeAt(static_cast<const std::byte *>(address));
    return range == ranges_.end() ||
           (range->second.buffer != nullptr && range->second.buffer->isHostVisible());
}

std::span<std::byte> AddressMap::rangeAround(const void *address) const {
    const std::shared_lock lock(mutex_);
    auto first = ranges_.rangeAt(static_cast<const std::byte *>(address));
    if (first == ranges_.end())
        return {};
    // Virtual memory may be mapped in neighbouring pieces. Allocations never touch each other.
    const auto touch = [](const auto &a, const auto &b) { return a->first + a->second.size == b->first; };
    auto last = first;
    while (first != ranges_.begin() && touch(std::prev(first), first))
        --first;
    while (std::next(last) != ranges_.end() && touch(last, std::next(last)))
        ++last;
    return {first->first, last->first + last->second.size};
}

} // namespace nadir::intel
