// A GPU's view of memory.
#pragma once

#include "drivers/buffer_object.h"
#include "eu/walker.h"

#include <stdexcept>

namespace nadir::emulator {

/// Thrown for memory of a process that has ended. Its batches are not at fault: they only outlived it.
struct OwnerEnded : std::runtime_error {
    OwnerEnded() : runtime_error("the program has ended") {}
};

/// An access that the GPU would fault on throws std::runtime_error.
class AddressSpace final : public eu::Memory {
public:
    struct Mapping {
        /// Without one, reads give zeros and writes are dropped.
        std::shared_ptr<BufferObject> object;
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
        bool readOnly = false;
        bool takesAtomics = true;
    };

    struct Fault {
        std::uint64_t address;
        bool writes;
        bool mapped;
    };

    /// With a scratch page, what is not mapped acts as a mapping without an object, after one warning.
    explicit AddressSpace(unsigned addressBits, bool scratchPage = false)
        : addressBits_(addressBits), scratchPage_(scratchPage) {}

    /// Both cut what they overlap.
    void map(std::uint64_t address, const Mapping &mapping);
    void unmap(std::uint64_t address, std::uint64_t size);
    void unmapObject(const BufferObject &object);
    /// The end of the last mapping that overlaps the range, or 0 if none does.
    std::uint64_t endOfOverlap(std::uint64_t address, std::uint64_t size) const;
    /// Whether an object is mapped there.
    bool backed(std::uint64_t address) const;

    /// Whether a process's own memory is mapped there.
    bool inProcessMemory(std::uint64_t address) const;
    /// Whether an object in a tile's memory is mapped there.
    bool inVram(std::uint64_t address) const;
    /// How many bytes of one writable object lie from there on.
    std::uint64_t writableBytes(std::uint64_t address) const;
    /// The first few.
    const std::vector<Fault> &faults() const { return faults_; }

    /// An address may be in canonical form.
    void read(std::uint64_t address, std::span<std::byte> bytes) const override;
    void write(std::uint64_t address, std::span<const std::byte> bytes) const override;
    std::byte *find(std::uint64_t address, std::size_t size) const override;
    void checkAtomic(std::uint64_t address) const override;

    template <class T>
    T load(std::uint64_t address) const {
        T value{};
        read(address, std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }
    template <class T>
    void store(std::uint64_t address, const T &value) const {
        write(address, std::as_bytes(std::span(&value, 1)));
    }

private:
    /// What a mapping holds from an address on.
    struct Piece {
        BufferObject *object;
        std::uint64_t offset;
        std::uint64_t size;
        bool readOnly;
        bool takesAtomics = true;
    };

    std::optional<Piece> lookUp(std::uint64_t address) const;
    Piece translate(std::uint64_t address, bool writes) const;

    unsigned addressBits_;
    bool scratchPage_;
    mutable bool warned_ = false;
    mutable std::vector<Fault> faults_;
    std::map<std::uint64_t, Mapping> mappings_;
};

} // namespace nadir::emulator
