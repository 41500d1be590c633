#include "core/imported_memory.h"

#include "base/log.h"
#include "base/numbers.h"
#include "core/context.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

std::byte *pageOf(std::byte *address) {
    return address - numberOf(address) % os::pageSize();
}

void requireMapped(std::byte *start, size_t size) {
    if (size == 0 || size > PTRDIFF_MAX || size + os::pageSize() > UINTPTR_MAX - numberOf(start))
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "{} bytes at {} cannot be imported", size,
             static_cast<void *>(start));
    if (!os::isMapped(pageOf(start),
                      roundUp(static_cast<size_t>(start - pageOf(start)) + size, os::pageSize())))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the {} bytes at {} are not all memory of this process", size,
             static_cast<void *>(start));
}

/// A command that is held back may be waiting for one in another queue, which names no plain memory.
void finishUsers(Streams &streams) noexcept {
    try {
        if (streams.usersOf(backend::plainMemoryId, nullptr).named.isHeldBack())
            streams.workOf([](Streams::Owner) { return true; }).finishRunnable();
    } catch (const std::bad_alloc &) {
        log(LogLevel::Error, "out of memory while waiting for the users of imported memory");
    }
    streams.finishUsersOfPlainMemory();
}

} // namespace

class ImportedMemory::Mapping final : public backend::Block {
public:
    Mapping(ImportedMemory &owner, std::byte *start, size_t size, os::Access access)
        : owner_(owner), start_(start) {
        const std::lock_guard lock(owner_.changing_);
        owner_.removeFreed(start, size);
        owner_.add(start, {size, true}, access);
    }
    Mapping(const Mapping &) = delete;
    Mapping &operator=(const Mapping &) = delete;
    ~Mapping() override {
        // To other contexts, and to lists that were recorded earlier, this is plain memory.
        finishUsers(owner_.driver_.streams());
        const std::lock_guard lock(owner_.changing_);
        owner_.remove(start_);
    }

    std::byte *data() const override { return start_; }
    Backing share(const std::function<void()> &) override {
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "{} is the application's own memory, which the driver cannot share",
             static_cast<void *>(start_));
    }

private:
    ImportedMemory &owner_;
    std::byte *const start_;
};

std::vector<ImportedMemory::Pages> ImportedMemory::pagesOf(std::byte *start, size_t size) {
    const size_t page = os::pageSize();
    std::byte *const end = start + size;
    std::byte *const firstWhole = pageOf(start + page - 1);
    std::vector<Pages> pages;
    if (firstWhole != start)
        pages.push_back({pageOf(start), page});
    if (pageOf(end) > firstWhole)
        pages.push_back({firstWhole, static_cast<size_t>(pageOf(end) - firstWhole)});
    if (pageOf(end) != end && pageOf(end) >= firstWhole)
        pages.push_back({pageOf(end), page});
    return pages;
}

void ImportedMemory::add(std::byte *start, Import import, os::Access access) {
    requireMapped(start, import.size);
    if (const auto other = imports_.firstWithin(start, import.size); other != imports_.end())
        fail(ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "the range overlaps the {} bytes that were imported at {}",
             other->second.size, static_cast<void *>(other->first));
    // Devices reach the driver's own memory already. Runtimes import whatever their users give them.
    Context *owner = driver_.contextHolding(start);
    if (owner != nullptr) {
        if (import.isMapping || !driver_.backend().memory().isHostVisible(start))
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "{} is in an allocation, and not in the application's own memory",
                 static_cast<void *>(start));
        owner->allocations().checkRange(start, import.size, "ptr");
        import.allocation = Allocations::Index(owner->allocations()).idAt(start);
    }
    import.pages = owner != nullptr ? std::vector<Pages>{} : pagesOf(start, import.size);
    size_t done = 0;
    try {
        for (const Pages &pages : import.pages) {
            auto pinned = pinned_.find(pages.start);
            if (pinned == pinned_.end())
                pinned = pinned_
                             .emplace(pages.start,
                                      Pinned{driver_.backend().memory().pin(pages.start, pages.size, access)})
                             .first;
            ++pinned->second.imports;
            ++done;
        }
        const std::lock_guard lock(importsMutex_);
        imports_.emplace(start, import);
        isEmpty_ = false;
    } catch (...) {
        unpin(std::span(import.pages).first(done));
        throw;
    }
}

void ImportedMemory::remove(std::byte *start) noexcept {
    std::unique_lock lock(importsMutex_);
    const auto removed = imports_.extract(start);
    isEmpty_ = imports_.empty();
    lock.unlock();
    unpin(removed.mapped().pages);
}

void ImportedMemory::removeFreed(std::byte *start, size_t size) {
    for (auto next = imports_.firstWithin(start, size);
         next != imports_.end() &&
         (next->first < start || static_cast<size_t>(next->first - start) < size);) {
        const auto &[first, import] = *next++;
        if (import.allocation != backend::plainMemoryId &&
            !driver_.anyContextHolds({import.allocation, first}))
            remove(first);
    }
}

void ImportedMemory::unpin(std::span<const Pages> pages) noexcept {
    decltype(pinned_) ending;
    bool isInUse = false;
    for (const Pages &each : pages) {
        Pinned &pinned = pinned_.at(each.start);
        if (--pinned.imports != 0)
            continue;
        if (pinned.pin) {
            pinned.pin->retire();
            isInUse = true;
        }
        ending.insert(pinned_.extract(each.start));
    }
    // Copies of other memory in the same pages have been direct until now.
    if (isInUse)
        driver_.streams().finishUsersOfPlainMemory();
}

void ImportedMemory::import(void *start, size_t size) {
    auto *const first = static_cast<std::byte *>(start);
    const std::lock_guard lock(changing_);
    removeFreed(first, size);
    if (const auto earlier = imports_.rangeAt(first);
        earlier == imports_.end() ||
        size > earlier->second.size - static_cast<size_t>(first - earlier->first))
        add(first, {size, false}, os::Access::ReadWrite);
    else if (earlier->second.isMapping)
        ++imports_.at(earlier->first).importsWithin;
}

void ImportedMemory::release(const void *address) {
    // Whether or not any page is unpinned, and without keeping other threads from importing.
    if (startOf(address) != nullptr)
        finishUsers(driver_.streams());
    const std::lock_guard lock(changing_);
    const auto found = imports_.rangeAt(static_cast<const std::byte *>(address));
    if (found == imports_.end() || (found->second.isMapping && found->second.importsWithin == 0))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "{} is in no range that zexDriverImportExternalPointer has imported", address);
    if (found->second.isMapping)
        --imports_.at(found->first).importsWithin;
    else
        remove(found->first);
}

void *ImportedMemory::startOf(const void *address) const {
    const std::shared_lock lock(importsMutex_);
    const auto found = imports_.rangeAt(static_cast<const std::byte *>(address));
    return found != imports_.end() ? found->first : nullptr;
}

std::shared_ptr<backend::Block> ImportedMemory::map(void *start, size_t size, os::Access access) {
    if (start == nullptr || (numberOf(start) | size) % os::pageSize() != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the system memory is {} bytes at {}; it must be whole pages of {} bytes", size, start,
             os::pageSize());
    return std::make_shared<Mapping>(*this, static_cast<std::byte *>(start), size, access);
}

void zexDriverImportExternalPointer(Driver &driver, void *start, size_t size) {
    driver.importedMemory().import(start, size);
}

void zexDriverReleaseImportedPointer(Driver &driver, void *address) {
    driver.importedMemory().release(address);
}

// Clients ask this of any pointer, so a miss is an answer and no failure.
ze_result_t zexDriverGetHostPointerBaseAddress(Driver &driver, void *address, void **base) {
    void *start = driver.importedMemory().startOf(address);
    if (start != nullptr && base != nullptr)
        *base = start;
    return start != nullptr ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

} // namespace nadir::core
