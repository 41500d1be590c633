#include "engines/address_space.h"

#include <fmt/format.h>

#include <sys/uio.h>

#include <atomic>
#include <cstring>

namespace nadir::emulator {
namespace {

/// The program may be polling or resetting the word, and memcpy is free to touch it twice, or by halves.
template <class Word>
bool movedAsWord(std::byte *to, const std::byte *from, size_t size, bool storing) {
    const std::byte *shared = storing ? to : from;
    if (size != sizeof(Word) || reinterpret_cast<std::uintptr_t>(shared) % sizeof(Word) != 0)
        return false;
    const std::atomic_ref word(*reinterpret_cast<Word *>(const_cast<std::byte *>(shared)));
    Word value{};
    if (storing) {
        std::memcpy(&value, from, size);
        word.store(value, std::memory_order_release);
    } else {
        value = word.load(std::memory_order_acquire);
        std::memcpy(to, &value, size);
    }
    return true;
}

void transfer(BufferObject &object, std::uint64_t offset, std::byte *own, size_t size, bool storing) {
    if (!object.owner) {
        std::byte *to = storing ? object.data() + offset : own;
        const std::byte *from = storing ? own : object.data() + offset;
        if (!movedAsWord<std::uint32_t>(to, from, size, storing) &&
            !movedAsWord<std::uint64_t>(to, from, size, storing))
            std::memmove(to, from, size);
        return;
    }
    const iovec local{own, size};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const iovec theirs{reinterpret_cast<void *>(object.start + offset), size};
    const ssize_t moved =
        (storing ? process_vm_writev : process_vm_readv)(object.owner, &local, 1, &theirs, 1, 0);
    if (moved < 0 && errno == ESRCH)
        throw OwnerEnded();
    if (moved != static_cast<ssize_t>(size))
        throw std::runtime_error(
            fmt::format("the program has unmapped or protected its memory at {:#x}", object.start + offset));
}

} // namespace

void AddressSpace::map(std::uint64_t address, const Mapping &mapping) {
    unmap(address, mapping.size);
    mappings_.emplace(address, mapping);
}

void AddressSpace::unmap(std::uint64_t address, std::uint64_t size) {
    for (const std::uint64_t edge : {address, address + size}) {
        const auto next = mappings_.lower_bound(edge);
        if (next == mappings_.begin())
            continue;
        auto &[start, mapping] = *std::prev(next);
        if (const std::uint64_t kept = edge - start; mapping.size > kept) {
            mappings_.emplace(edge, Mapping{mapping.object, mapping.offset + kept, mapping.size - kept,
                                            mapping.readOnly, mapping.takesAtomics});
            mapping.size = kept;
        }
    }
    mappings_.erase(mappings_.lower_bound(address), mappings_.lower_bound(address + size));
}

void AddressSpace::unmapObject(const BufferObject &object) {
    std::erase_if(mappings_, [&](const auto &entry) { return entry.second.object.get() == &object; });
}

std::uint64_t AddressSpace::endOfOverlap(std::uint64_t address, std::uint64_t size) const {
    const auto next = mappings_.lower_bound(address + size);
    if (next == mappings_.begin())
        return 0;
    const std::uint64_t end = std::prev(next)->first + std::prev(next)->second.size;
    return end > address ? end : 0;
}

std::optional<AddressSpace::Piece> AddressSpace::lookUp(std::uint64_t address) const {
    if (static_cast<std::int64_t>(address) >> (addressBits_ - 1) == -1)
        address &= (std::uint64_t{1} << addressBits_) - 1;
    const auto next = mappings_.upper_bound(address);
    if (next == mappings_.begin())
        return std::nullopt;
    const auto &[start, mapping] = *std::prev(next);
    const std::uint64_t skipped = address - start;
    if (skipped >= mapping.size)
        return std::nullopt;
    return Piece{mapping.object.get(), mapping.offset + skipped, mapping.size - skipped, mapping.readOnly,
                 mapping.takesAtomics};
}

bool AddressSpace::backed(std::uint64_t address) const {
    const std::optional<Piece> piece = lookUp(address);
    return piece && piece->object;
}

bool AddressSpace::inProcessMemory(std::uint64_t address) const {
    const std::optional<Piece> piece = lookUp(address);
    return piece && piece->object && piece->object->owner;
}

bool AddressSpace::inVram(std::uint64_t address) const {
    const std::optional<Piece> piece = lookUp(address);
    return piece && piece->object && piece->object->region != 0;
}

std::uint64_t AddressSpace::writableBytes(std::uint64_t address) const {
    const std::optional<Piece> piece = lookUp(address);
    return piece && piece->object && !piece->readOnly ? piece->size : 0;
}

void AddressSpace::checkAtomic(std::uint64_t address) const {
    if (const std::optional<Piece> piece = lookUp(address); piece && !piece->takesAtomics)
        throw std::runtime_error(
            fmt::format("an atomic at {:#x}, in system memory that takes none", address));
}

AddressSpace::Piece AddressSpace::translate(std::uint64_t address, bool writes) const {
    constexpr std::uint64_t pageSize = 4096;
    constexpr size_t faultsKept = 50;
    const std::optional<Piece> piece = lookUp(address);
    if (piece && !(writes && piece->readOnly))
        return *piece;
    const char *access = writes ? "a write to" : "a read of";
    if (piece || !scratchPage_) {
        if (faults_.size() < faultsKept)
            faults_.push_back({address, writes, piece.has_value()});
        throw std::runtime_error(
            fmt::format("{} {:#x}, which is {}", access, address, piece ? "read-only" : "not mapped"));
    }
    if (!std::exchange(warned_, true))
        fmt::print(stderr, "nadir-emulate: {} {:#x}, which is not mapped, went to the scratch page\n", access,
                   address);
    return {nullptr, 0, pageSize - address % pageSize, false};
}

void AddressSpace::read(std::uint64_t address, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const Piece piece = translate(address, false);
        const size_t size = std::min(bytes.size(), piece.size);
        if (piece.object)
            transfer(*piece.object, piece.offset, bytes.data(), size, false);
        else
            std::memset(bytes.data(), 0, size);
        address += size;
        bytes = bytes.subspan(size);
    }
}

void AddressSpace::write(std::uint64_t address, std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const Piece piece = translate(address, true);
        const size_t size = std::min(bytes.size(), piece.size);
        if (piece.object)
            transfer(*piece.object, piece.offset, const_cast<std::byte *>(bytes.data()), size, true);
        address += size;
        bytes = bytes.subspan(size);
    }
}

std::byte *AddressSpace::find(std::uint64_t address, std::size_t size) const {
    const std::optional<Piece> piece = lookUp(address);
    if (!piece || !piece->object || piece->object->owner || piece->readOnly || size > piece->size)
        return nullptr;
    return piece->object->data() + piece->offset;
}

} // namespace nadir::emulator
