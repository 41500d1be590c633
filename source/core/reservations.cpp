#include "core/reservations.h"

#include "base/error.h"
#include "base/log.h"

#include <mutex>
#include <span>
#include <utility>

namespace nadir::core {
namespace {

std::byte *addressOf(uintptr_t number) {
    return reinterpret_cast<std::byte *>(number); // NOLINT(performance-no-int-to-ptr)
}

/// `page` is a power of two.
void requireWholePages(const void *start, size_t size, size_t page) {
    if ((numberOf(start) & (page - 1)) != 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "{} is not a multiple of the page size, {}", start, page);
    if ((size & (page - 1)) != 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "size is {}, not a multiple of the page size, {}", size, page);
}

os::Access accessFor(ze_memory_access_attribute_t access) {
    if (access == ZE_MEMORY_ACCESS_ATTRIBUTE_NONE)
        return os::Access::None;
    return access == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY ? os::Access::ReadOnly : os::Access::ReadWrite;
}

/// The addresses of neighbouring pieces.
std::span<std::byte> spanOf(const auto &pieces) {
    return {addressOf(pieces.front().first), addressOf(pieces.back().first + pieces.back().second.size)};
}

} // namespace

Reservations::~Reservations() {
    // A mapping may span reservations, so it goes before the first of them.
    forEachRun(pieces_, [this](Range run) {
        try {
            dropRun(run);
        } catch (const std::exception &error) {
            log(LogLevel::Warning, error.what());
        }
    });
    freed_.merge(reserved_);
    releaseFreed();
}

template <class Wanted>
size_t Reservations::measure(const void *start, size_t size, Wanted wanted) const {
    size_t length = 0;
    for (auto piece = pieces_.rangeAt(numberOf(start));
         piece != pieces_.end() && piece->first <= numberOf(start) + length && wanted(piece->second);
         ++piece) {
        length = piece->first + piece->second.size - numberOf(start);
        if (length >= size)
            return size;
    }
    return length;
}

void Reservations::requireReserved(const void *start, size_t size) const {
    requireWholePages(start, size, backend_.memory().pageSize());
    if (const size_t length = measure(start, size, [](const Piece &) { return true; }); length < size)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} of the {} bytes at {} are reserved in this context",
             length, size, start);
}

Reservations::Range Reservations::cutOut(const void *start, size_t size) {
    requireReserved(start, size);
    return pieces_.cutOut(numberOf(start), size);
}

template <class Visit>
void Reservations::forEachRun(Range range, Visit visit) {
    const auto differ = [](const auto &earlier, const auto &later) {
        return earlier.second.mapping != later.second.mapping ||
               earlier.first + earlier.second.size != later.first;
    };
    for (auto first = range.begin(); first != range.end();) {
        const auto last = std::adjacent_find(first, range.end(), differ);
        const auto end = last != range.end() ? std::next(last) : last;
        visit(Range{std::exchange(first, end), end});
    }
}

void Reservations::unmapRun(Range run) {
    if (const auto &mapping = run.front().second.mapping) {
        const std::span whole(mapping->allocation.base, mapping->allocation.size);
        const auto isLastOfIt = [&] {
            return std::count_if(pieces_.lower_bound(numberOf(whole.data())),
                                 pieces_.lower_bound(numberOf(whole.data()) + whole.size()),
                                 [&](const auto &piece) { return piece.second.mapping == mapping; }) ==
                   std::ranges::distance(run);
        };
        const std::span pages = overhanging_.contains(mapping) && isLastOfIt() ? whole : spanOf(run);
        backend_.memory().unmap(pages.data(), pages.size());
        overhanging_.erase(mapping);
    }
    for (auto &[address, piece] : run)
        piece = {piece.size};
}

void Reservations::dropRun(Range run) try { unmapRun(run); } catch (const Error &error) {
    if (error.code() != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE &&
        error.code() != ZE_RESULT_ERROR_UNSUPPORTED_SIZE)
        throw;
    overhanging_.insert(run.front().second.mapping);
    for (auto &[address, piece] : run)
        piece = {piece.size};
}

void Reservations::releaseFreed() noexcept {
    std::erase_if(freed_, [&](const auto &reservation) {
        const auto isInside = [&](const auto &mapping) {
            const uintptr_t base = numberOf(mapping->allocation.base);
            return base < reservation.first + reservation.second &&
                   reservation.first < base + mapping->allocation.size;
        };
        if (std::ranges::any_of(overhanging_, isInside))
            return false;
        backend_.memory().release(addressOf(reservation.first), reservation.second);
        return true;
    });
}

void *Reservations::reserve(const void *wish, size_t size) {
    backend::MemoryManager &manager = backend_.memory();
    // A wish is only that: one that cannot be met, by its alignment or otherwise, gets another address.
    requireWholePages(nullptr, size, manager.pageSize());
    std::byte *start = manager.reserve(numberOf(wish) % manager.pageSize() == 0 ? wish : nullptr, size);
    const std::lock_guard lock(mutex_);
    reserved_.emplace(numberOf(start), size);
    pieces_.emplace(numberOf(start), Piece{size});
    return start;
}

void Reservations::free(const void *start, size_t size) {
    const std::lock_guard lock(mutex_);
    const Range range = cutOut(start, size);
    const auto first = reserved_.find(numberOf(start));
    const auto end = reserved_.lower_bound(numberOf(start) + size);
    if (first == reserved_.end() || std::prev(end)->first + std::prev(end)->second != numberOf(start) + size)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the {} bytes at {} are only a part of a reservation", size,
             start);
    forEachRun(range, [this](Range run) { dropRun(run); });
    for (auto each = first; each != end;)
        freed_.insert(reserved_.extract(each++));
    pieces_.erase(range.begin(), range.end());
    releaseFreed();
}

void Reservations::map(Mapping mapping, ze_memory_access_attribute_t access) {
    const auto shared = std::make_shared<const Mapping>(std::move(mapping));
    const auto &[allocation, backing] = *shared;
    const std::lock_guard lock(mutex_);
    const Range range = cutOut(allocation.base, allocation.size);
    for (const auto &[address, piece] : range)
        if (piece.mapping)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{:#x} is mapped already; unmap it first", address);
    backend_.memory().map(allocation.base, allocation.size, *backing.physical, backing.offset,
                          accessFor(access));
    for (auto &[address, piece] : range)
        piece = {piece.size, access, shared};
}

void Reservations::unmap(const void *start, size_t size) {
    const std::lock_guard lock(mutex_);
    forEachRun(cutOut(start, size), [this](Range run) { unmapRun(run); });
    releaseFreed();
}

void Reservations::setAccess(const void *start, size_t size, ze_memory_access_attribute_t access) {
    const std::lock_guard lock(mutex_);
    forEachRun(cutOut(start, size), [&](Range run) {
        if (run.front().second.mapping)
            backend_.memory().protect(spanOf(run).data(), spanOf(run).size(), accessFor(access));
        for (auto &[address, piece] : run)
            piece.access = access;
    });
}

std::pair<ze_memory_access_attribute_t, size_t> Reservations::access(const void *start, size_t size) const {
    const std::shared_lock lock(mutex_);
    requireReserved(start, size);
    const ze_memory_access_attribute_t first = pieces_.rangeAt(numberOf(start))->second.access;
    return {first, measure(start, size, [&](const Piece &piece) { return piece.access == first; })};
}

std::optional<Reservations::Mapping> Reservations::find(const void *address) const {
    const std::shared_lock lock(mutex_);
    const auto piece = pieces_.rangeAt(numberOf(address));
    if (piece == pieces_.end() || !piece->second.mapping)
        return std::nullopt;
    // Some of it may have been unmapped since: give the part around the address.
    Mapping mapping = *piece->second.mapping;
    const auto isSame = [&](const Piece &other) { return other.mapping == piece->second.mapping; };
    auto first = piece;
    while (first != pieces_.begin() && isSame(std::prev(first)->second) &&
           std::prev(first)->first + std::prev(first)->second.size == first->first)
        --first;
    mapping.backing.offset += first->first - numberOf(mapping.allocation.base);
    mapping.allocation.base = addressOf(first->first);
    mapping.allocation.size = measure(mapping.allocation.base, mapping.allocation.size, isSame);
    return mapping;
}

void Reservations::checkRange(const void *start, size_t size, const char *name,
                              ze_memory_access_attribute_t needed) const {
    const std::shared_lock lock(mutex_);
    if (pieces_.rangeAt(numberOf(start)) == pieces_.end())
        return;
    if (const size_t left = measure(start, size, [](const Piece &) { return true; }); left < size)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "{} bytes are asked for at {}, but its reservation ends after {}",
             size, name, left);
    const size_t allowed = measure(start, size, [&](const Piece &piece) {
        return needed == ZE_MEMORY_ACCESS_ATTRIBUTE_NONE ||
               (piece.mapping &&
                (piece.access == needed || piece.access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    });
    if (allowed < size)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the page {} bytes after {} is not mapped for {}", allowed,
             name, needed == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY ? "reading" : "writing");
}

} // namespace nadir::core
