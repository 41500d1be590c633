// A GPU's view of memory.
#pragma once

#include "system/caller.h"

#include <map>

namespace nadir::emulator {

class AddressSpace {
public:
    struct Mapping {
        enum class Kind : std::uint8_t { object, user, null };

        Kind kind;
        std::uint64_t size;
        /// In the client's backing file, or in the memory of `owner`.
        std::uint64_t start;
        pid_t owner = 0;
    };

    /// `backing` is the client's file, and must outlive this.
    explicit AddressSpace(const Descriptor &backing) : backing_(backing) {}

    /// Both cut what they overlap.
    void map(std::uint64_t address, const Mapping &mapping);
    void unmap(std::uint64_t address, std::uint64_t size);
    /// Drops every mapping of a range of the backing file.
    void unmapObject(std::uint64_t start, std::uint64_t size);

    /// An address that is not mapped throws std::runtime_error.
    std::uint32_t load(std::uint64_t address) const;
    void store(std::uint64_t address, std::uint32_t value) const;

private:
    /// The mapping, cut so that it starts at the address.
    Mapping translate(std::uint64_t address) const;

    const Descriptor &backing_;
    std::map<std::uint64_t, Mapping> mappings_;
};

} // namespace nadir::emulator
