#include "compiler/elf.h"

#include "base/numbers.h"

#include <algorithm>
#include <cstring>

namespace nadir::compiler {
namespace {

struct FileHeader {
    std::array<uint8_t, 4> magic;
    uint8_t width, byteOrder;
    std::array<uint8_t, 10> abi;
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segmentsOffset, sectionsOffset;
    uint32_t flags;
    uint16_t headerSize, segmentSize, segmentCount, sectionSize, sectionCount, namesSection;
};

struct SectionHeader {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t alignment, entrySize;
};

struct SegmentHeader {
    uint32_t type, flags;
    uint64_t offset, address, physicalAddress, fileSize, size, alignment;
};

struct SymbolEntry {
    uint32_t name;
    uint8_t bindingAndType, visibility;
    uint16_t section;
    uint64_t value, size;
};

struct RelocationEntry {
    uint64_t offset;
    uint32_t type, symbol;
};

struct NoteHeader {
    uint32_t ownerSize, size, type;
};

enum SectionFlags : uint8_t { Writable = 1, InMemory = 2, HoldsCode = 4 };
enum SectionType : uint8_t {
    Inactive = 0,
    Contents = 1,
    SymbolTable = 2,
    NameTable = 3,
    WithAddends = 4,
    Zeros = 8,
    WithoutAddends = 9
};

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size, const char *what) {
    if (!liesWithin(offset, size, bytes.size()))
        malformed("{} has {} bytes at offset {}, past the end at {}: it may be cut short", what, size, offset,
                  bytes.size());
    return bytes.substr(offset, size);
}

template <class Record>
Record recordAt(std::string_view bytes, uint64_t offset, const char *what) {
    Record record;
    const std::string_view source = slice(bytes, offset, sizeof record, what);
    std::memcpy(&record, source.data(), source.size());
    return record;
}

template <class Record>
std::string_view viewOfRecord(const Record &record) {
    return {reinterpret_cast<const char *>(&record), sizeof record};
}

/// A table of names. Entries may share one, but not so often that copying them would be out of proportion.
class Names {
public:
    Names(std::string_view table, size_t entryBytes)
        : table_(table), budget_(8 * (table.size() + entryBytes)) {}

    std::string_view at(uint32_t offset) {
        const size_t end = table_.find('\0', offset);
        if (end == std::string_view::npos)
            malformed("the name at offset {} does not end within its table of {} bytes", offset,
                      table_.size());
        const size_t length = end - offset;
        if (length > budget_)
            malformed("its names overlap");
        budget_ -= length;
        return table_.substr(offset, length);
    }

private:
    std::string_view table_;
    size_t budget_;
};

} // namespace

Elf::Elf(std::string_view file) : file_(file) {
    if (!isOne(file))
        malformed("it is neither an ELF file nor an archive of them");
    const auto header = recordAt<FileHeader>(file, 0, "the ELF header");
    if (header.width != 2 || header.byteOrder != 1 || header.sectionSize != sizeof(SectionHeader))
        malformed("it is not a 64-bit, little-endian ELF file");
    if (header.namesSection >= header.sectionCount)
        malformed("its names are in section {}, of {}", header.namesSection, header.sectionCount);
    machine_ = header.machine;
    flags_ = header.flags;

    const std::string_view table =
        slice(file, header.sectionsOffset, header.sectionCount * sizeof(SectionHeader), "the section table");
    const auto entry = [&](size_t index) {
        return recordAt<SectionHeader>(table, index * sizeof(SectionHeader), "a section's header");
    };
    const SectionHeader namesEntry = entry(header.namesSection);
    Names names(slice(file, namesEntry.offset, namesEntry.size, "the table of names"), table.size());
    size_t total = 0;
    for (size_t index = 0; index < header.sectionCount; ++index) {
        const SectionHeader section = entry(index);
        const bool isInFile = section.type != Inactive && section.type != Zeros;
        const std::string_view bytes = isInFile ? slice(file, section.offset, section.size, "a section") : "";
        // Which keeps the work of loading in proportion to the file.
        total += bytes.size();
        if (total > file.size())
            malformed("its sections overlap");
        sections_.push_back({names.at(section.name), section.type, bytes, section.size, section.alignment,
                             section.link, section.info});
    }
}

std::string_view Elf::contentsOf(std::string_view name) const {
    const auto found = std::ranges::find(sections_, name, &Section::name);
    return found != sections_.end() ? found->bytes : "";
}

std::vector<Elf::Symbol> Elf::symbols() const {
    std::vector<Symbol> symbols;
    const auto table = std::ranges::find(sections_, uint32_t{SymbolTable}, &Section::type);
    if (table == sections_.end())
        return symbols;
    if (table->link >= sections_.size())
        malformed("its symbols' names are in section {}, of {}", table->link, sections_.size());
    Names names(sections_[table->link].bytes, table->bytes.size());
    for (size_t offset = 0; offset < table->bytes.size(); offset += sizeof(SymbolEntry)) {
        const auto entry = recordAt<SymbolEntry>(table->bytes, offset, "a symbol");
        const int binding = entry.bindingAndType >> 4;
        symbols.push_back(
            {names.at(entry.name), entry.section, entry.value, entry.size, binding == 0, binding == 2});
    }
    return symbols;
}

std::vector<Elf::Relocation> Elf::relocations(size_t symbolCount) const {
    std::vector<Relocation> relocations;
    for (const Section &table : sections_) {
        if (table.type != WithAddends && table.type != WithoutAddends)
            continue;
        if (table.info >= sections_.size())
            malformed("{} relocates section {}, of {}", quote(table.name), table.info, sections_.size());
        const size_t addendSize = table.type == WithAddends ? sizeof(uint64_t) : 0;
        for (size_t at = 0; at < table.bytes.size(); at += sizeof(RelocationEntry) + addendSize) {
            const auto entry = recordAt<RelocationEntry>(table.bytes, at, "a relocation");
            if (entry.symbol >= symbolCount)
                malformed("{} names symbol {}, of {}", quote(table.name), entry.symbol, symbolCount);
            relocations.push_back(
                {table.info, entry.offset, entry.type, entry.symbol,
                 addendSize != 0 ? recordAt<uint64_t>(table.bytes, at + sizeof entry, "an addend") : 0});
        }
    }
    return relocations;
}

std::vector<Elf::Note> Elf::notes(std::string_view sectionName) const {
    const std::string_view bytes = contentsOf(sectionName);
    std::vector<Note> notes;
    for (uint64_t at = 0; at < bytes.size();) {
        const auto header = recordAt<NoteHeader>(bytes, at, "a note");
        const std::string_view owner = slice(bytes, at + sizeof header, header.ownerSize, "a note's owner");
        at += sizeof header + roundUp(header.ownerSize, 4);
        notes.push_back(
            {owner.substr(0, owner.find('\0')), header.type, slice(bytes, at, header.size, "a note")});
        at += roundUp(header.size, 4);
    }
    return notes;
}

std::string Elf::placedAt(std::span<const uint64_t> addresses) const {
    constexpr uint16_t executable = 2;
    constexpr uint32_t loadable = 1;
    enum Access : uint8_t { Execute = 1, Write = 2, Read = 4 };

    std::string placed(file_);
    const auto put = [&](uint64_t offset, const auto &record) {
        placed.replace(offset, sizeof record, viewOfRecord(record));
    };
    placed.resize(roundUp(placed.size(), alignof(SegmentHeader)));
    auto header = recordAt<FileHeader>(file_, 0, "the ELF header");
    header.type = executable;
    header.segmentsOffset = placed.size();
    header.segmentSize = sizeof(SegmentHeader);
    header.segmentCount = 0;
    for (size_t index = 0; index < sections_.size(); ++index) {
        const uint64_t at = header.sectionsOffset + index * sizeof(SectionHeader);
        auto section = recordAt<SectionHeader>(file_, at, "a section's header");
        section.address = addresses[index];
        put(at, section);
        if (section.address != 0) {
            const uint32_t access = Read | ((section.flags & Writable) != 0 ? Write : 0) |
                                    ((section.flags & HoldsCode) != 0 ? Execute : 0);
            put(placed.size(),
                SegmentHeader{loadable, access, section.offset, section.address, section.address,
                              sections_[index].bytes.size(), section.size, 1});
            ++header.segmentCount;
        }
        for (size_t offset = 0; section.type == SymbolTable && offset < section.size;
             offset += sizeof(SymbolEntry)) {
            auto symbol = recordAt<SymbolEntry>(sections_[index].bytes, offset, "a symbol");
            symbol.value += symbol.section < sections_.size() ? addresses[symbol.section] : 0;
            put(section.offset + offset, symbol);
        }
    }
    if (header.segmentCount == 0)
        header.segmentsOffset = 0;
    put(0, header);
    return placed;
}

std::string writeElf(uint16_t machine, std::span<const NewSection> sections) {
    constexpr size_t mostSections = 0xff00 - 3;
    constexpr uint8_t globalFunction = 0x12;
    if (sections.size() > mostSections)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "an ELF file of {} sections is needed; the limit is {}",
             sections.size(), mostSections);
    std::string file(sizeof(FileHeader), '\0');
    std::string names(1, '\0');
    std::string symbols(viewOfRecord(SymbolEntry{}));
    std::vector<SectionHeader> headers(1);
    std::vector<uint64_t> addresses(1);
    const auto addName = [&](std::string_view name) {
        const auto offset = static_cast<uint32_t>(names.size());
        names.append(name).push_back('\0');
        return offset;
    };
    const auto add = [&](SectionHeader header, std::string_view bytes) {
        file.resize(roundUp(file.size(), 8));
        header.offset = file.size();
        header.size = bytes.size();
        file += bytes;
        headers.push_back(header);
        addresses.push_back(header.address);
    };
    for (const NewSection &section : sections) {
        if (section.address != 0)
            symbols +=
                viewOfRecord(SymbolEntry{addName(section.function), globalFunction, 0,
                                         static_cast<uint16_t>(headers.size()), 0, section.bytes.size()});
        add({addName(section.name), Contents, section.address != 0 ? uint64_t{InMemory | HoldsCode} : 0,
             section.address},
            section.bytes);
    }
    const auto namesSection = static_cast<uint16_t>(headers.size() + 1);
    add({.name = addName(".symtab"),
         .type = SymbolTable,
         .link = namesSection,
         .info = 1,
         .entrySize = sizeof(SymbolEntry)},
        symbols);
    const uint32_t ownName = addName(".strtab");
    add({ownName, NameTable}, names);

    file.resize(roundUp(file.size(), 8));
    const FileHeader header{.magic = {0x7f, 'E', 'L', 'F'},
                            .width = 2,
                            .byteOrder = 1,
                            .abi = {1},
                            .machine = machine,
                            .version = 1,
                            .sectionsOffset = file.size(),
                            .headerSize = sizeof(FileHeader),
                            .sectionSize = sizeof(SectionHeader),
                            .sectionCount = static_cast<uint16_t>(headers.size()),
                            .namesSection = namesSection};
    file.replace(0, sizeof header, viewOfRecord(header));
    for (const SectionHeader &each : headers)
        file += viewOfRecord(each);
    return Elf(file).placedAt(addresses);
}

std::vector<ArchiveMember> membersOf(std::string_view file) {
    constexpr size_t magicSize = 8;
    constexpr size_t headerSize = 60;
    if (!isArchive(file))
        return {{"", file}};
    std::vector<ArchiveMember> members;
    for (size_t at = magicSize; at < file.size();) {
        const std::string_view header = slice(file, at, headerSize, "a member's header");
        const std::string_view name = trim(header.substr(0, 16));
        const std::string_view sizeField = header.substr(48, 10);
        const std::optional<size_t> size = parseNumber<size_t>(sizeField);
        if (!size)
            malformed("the size of the archive's member at offset {} is {}", at, quote(sizeField));
        members.push_back({name.substr(0, name.size() - (name.ends_with('/') ? 1 : 0)),
                           slice(file, at + headerSize, *size, "a member of the archive")});
        at += headerSize + roundUp(*size, 2);
    }
    return members;
}

} // namespace nadir::compiler
