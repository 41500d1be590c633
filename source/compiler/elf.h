// The containers of Intel's binaries: 64-bit ELF, and archives of it. No size or offset in them is trusted.
#pragma once

#include "base/error.h"

namespace nadir::compiler {

template <class... Arguments>
[[noreturn]] void malformed(fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
    fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "invalid zebin: {}",
         text(pattern, std::forward<Arguments>(arguments)...));
}

/// Whether `size` bytes at `offset` end within `limit`.
constexpr bool liesWithin(uint64_t offset, uint64_t size, uint64_t limit) {
    return size <= limit && offset <= limit - size;
}

/// It points into the file's bytes. Whatever is wrong with them is thrown as malformed().
class Elf {
public:
    struct Section {
        std::string_view name;
        uint32_t type;
        /// Empty for one that is all zeros.
        std::string_view bytes;
        uint64_t size;
        uint64_t alignment;
        uint32_t link;
        uint32_t info;
    };

    struct Symbol {
        std::string_view name;
        /// 0 if it is not defined here. Otherwise not yet checked, like the two below.
        uint32_t section;
        uint64_t offset;
        uint64_t size;
        bool isLocal;
        bool isWeak;
    };

    /// Its section and symbol exist.
    struct Relocation {
        uint32_t section;
        uint64_t offset;
        uint32_t type;
        uint32_t symbol;
        uint64_t addend;
    };

    struct Note {
        std::string_view owner;
        uint32_t type;
        std::string_view bytes;
    };

    static bool isOne(std::string_view file) { return file.starts_with("\177ELF"); }
    explicit Elf(std::string_view file);

    uint16_t machine() const { return machine_; }
    uint32_t flags() const { return flags_; }
    const std::vector<Section> &sections() const { return sections_; }
    /// Of the first section with that name; empty if there is none.
    std::string_view contentsOf(std::string_view name) const;

    std::vector<Symbol> symbols() const;
    std::vector<Relocation> relocations(size_t symbolCount) const;
    std::vector<Note> notes(std::string_view sectionName) const;

    /// The file as an executable whose sections lie at `addresses`, by their numbers. Each that has an
    /// address other than 0 is a segment, and its symbols have moved with it. No relocation is applied.
    std::string placedAt(std::span<const uint64_t> addresses) const;

private:
    std::string_view file_;
    uint16_t machine_ = 0;
    uint32_t flags_ = 0;
    std::vector<Section> sections_;
};

struct NewSection {
    std::string name;
    std::string bytes;
    /// For code: where it lies, and the name of the one function that it is.
    uint64_t address = 0;
    std::string function;
};

/// An executable, as Elf::placedAt() gives. Throws UNSUPPORTED_SIZE for more sections than ELF can number.
std::string writeElf(uint16_t machine, std::span<const NewSection> sections);

struct ArchiveMember {
    /// As far as its header has it: a long one is a number.
    std::string_view name;
    std::string_view bytes;
};

inline bool isArchive(std::string_view file) {
    return file.starts_with("!<arch>\n");
}

/// Of an `ar` archive. Any other file is its own one member.
std::vector<ArchiveMember> membersOf(std::string_view file);

} // namespace nadir::compiler
