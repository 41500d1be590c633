#include "drivers/address_space.h"

#include <fmt/format.h>

#include <stdexcept>

namespace nadir::emulator {
namespace {

using Mapping = AddressSpace::Mapping;

Mapping withoutFirst(Mapping mapping, std::uint64_t bytes) {
    mapping.start += bytes;
    mapping.size -= bytes;
    return mapping;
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
        if (start + mapping.size > edge) {
            mappings_.emplace(edge, withoutFirst(mapping, edge - start));
            mapping.size = edge - start;
        }
    }
    mappings_.erase(mappings_.lower_bound(address), mappings_.lower_bound(address + size));
}

void AddressSpace::unmapObject(std::uint64_t start, std::uint64_t size) {
    std::erase_if(mappings_, [&](const auto &entry) {
        return entry.second.kind == Mapping::Kind::object && entry.second.start - start < size;
    });
}

Mapping AddressSpace::translate(std::uint64_t address) const {
    if (const auto next = mappings_.upper_bound(address); next != mappings_.begin())
        if (const auto &[start, mapping] = *std::prev(next); address - start < mapping.size)
            return withoutFirst(mapping, address - start);
    throw std::runtime_error(fmt::format("address {:#x} is not mapped", address));
}

std::uint32_t AddressSpace::load(std::uint64_t address) const {
    const Mapping at = translate(address);
    std::uint32_t value = 0;
    if (at.kind == Mapping::Kind::user)
        value = Caller{.thread = at.owner}.read<std::uint32_t>(at.start);
    else if (at.kind == Mapping::Kind::object)
        require(pread(backing_.get(), &value, sizeof value, static_cast<off_t>(at.start)) > 0, EFAULT);
    return value;
}

void AddressSpace::store(std::uint64_t address, std::uint32_t value) const {
    const Mapping at = translate(address);
    if (at.kind == Mapping::Kind::user)
        Caller{.thread = at.owner}.write(at.start, value);
    else if (at.kind == Mapping::Kind::object)
        require(pwrite(backing_.get(), &value, sizeof value, static_cast<off_t>(at.start)) > 0, EFAULT);
}

} // namespace nadir::emulator
