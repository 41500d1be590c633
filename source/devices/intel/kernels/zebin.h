// Intel's native format: an ELF file with code, data, relocations, and .ze_info.
#pragma once

#include "backend/program.h"
#include "compiler/elf.h"
#include "devices/intel/kernels/ze_info.h"

#include <set>

namespace nadir::intel::kernels {

using compiler::Elf;

/// The GPU that a zebin says it is for. Zeros where it does not say.
struct Target {
    explicit Target(const Elf &elf);

    bool runsOn(const Facts &facts) const;
    std::string name() const;

    uint32_t ipVersion = 0;
    uint32_t productFamily = 0;
    uint32_t coreFamily = 0;
    /// Of the block of implicit arguments.
    uint32_t blockVersion = 0;
};

enum RelocationType : uint8_t { NoRelocation, Address, AddressLow, AddressHigh, LocalIdsOffset };

/// A zebin, checked throughout and laid out, but at no address yet. It points into the file's bytes.
struct Zebin {
    /// Throws INVALID_NATIVE_BINARY.
    Zebin(std::string_view file, const Facts &facts);

    /// A module has a block for its code, and one for its data.
    struct Place {
        bool isCode = false;
        uint64_t offset = 0;

        auto operator<=>(const Place &) const = default;
    };
    struct Span {
        Place start;
        uint64_t size = 0;
    };
    /// The start of the data block.
    static constexpr size_t dataAlignment = 4096;

    struct Section {
        Place place;
        /// Zeros follow them, up to `size`.
        std::string_view bytes;
        uint64_t size = 0;
        /// In the ELF file.
        size_t number = 0;
    };

    struct Patch {
        enum class Part : uint8_t { Whole, Low, High };

        Place at;
        Part part = Part::Whole;
        /// The value is the addend, plus the address of a place here or of an import.
        uint64_t addend = 0;
        std::optional<Place> target;
        uint64_t targetSize = 0;
        std::string_view import;
    };

    struct Symbol {
        backend::Symbol description;
        Place place;
    };

    /// Those that these bytes name, and those that the functions and variables that they name do.
    std::set<std::string_view> importsReachedFrom(std::vector<Span> spans) const;

    ZeInfo info;
    uint64_t codeBytes = 0, dataBytes = 0;
    Span constants, variables;
    bool hasPrintStrings = false;
    std::vector<Section> sections;
    /// In the order of their places.
    std::vector<Patch> patches;
    std::vector<Symbol> symbols;
    std::vector<backend::Import> imports;
};

} // namespace nadir::intel::kernels
