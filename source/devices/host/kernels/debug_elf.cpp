#include "devices/host/kernels/debug_elf.h"

#include "compiler/elf.h"

#include <algorithm>

namespace nadir::host {
namespace {

/// The numbers of DWARF 4, section 7.
namespace dwarf {
constexpr uint16_t version = 4;
enum Tag : uint8_t { CompileUnit = 0x11 };
enum Attribute : uint8_t { Name = 0x03, StatementList = 0x10, LowPc = 0x11, HighPc = 0x12 };
enum Form : uint8_t { Address = 0x01, Data8 = 0x07, String = 0x08, SectionOffset = 0x17 };
enum Opcode : uint8_t {
    Extended = 0,
    Copy = 1,
    AdvancePc = 2,
    AdvanceLine = 3,
    SetFile = 4,
    FirstSpecial = 13
};
enum ExtendedOpcode : uint8_t { EndSequence = 1, SetAddress = 2 };
} // namespace dwarf

class DwarfBytes {
public:
    template <class Number>
    DwarfBytes &fixed(Number number) {
        bytes_.append(reinterpret_cast<const char *>(&number), sizeof number);
        return *this;
    }
    DwarfBytes &each(std::initializer_list<uint8_t> bytes) {
        bytes_.append(bytes.begin(), bytes.end());
        return *this;
    }
    DwarfBytes &name(std::string_view name) {
        bytes_ += name;
        return each({0});
    }
    /// Signed LEB128. That of a number that is not negative is also unsigned LEB128.
    DwarfBytes &varying(int64_t number) {
        for (; number < -64 || number > 63; number >>= 7)
            fixed(static_cast<uint8_t>(number | 0x80));
        return fixed(static_cast<uint8_t>(number & 0x7f));
    }
    DwarfBytes &withLength(const DwarfBytes &part) {
        fixed(static_cast<uint32_t>(part.bytes_.size())).bytes_ += part.bytes_;
        return *this;
    }

    const std::string &bytes() const { return bytes_; }

private:
    std::string bytes_;
};

DwarfBytes lineTableOf(const KernelForm &form) {
    using namespace dwarf;
    const compiler::HostCode &code = form.code;
    // Instructions of any length, each a statement; no use of special opcodes; the operands of the standard
    // ones.
    DwarfBytes header;
    header.each({1, 1, 1, 0, 1, FirstSpecial}).each({0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1}).name("");
    for (const std::string &file : code.image.files)
        header.name(file.empty() ? "?" : file).each({0, 0, 0});
    header.name("");

    DwarfBytes table;
    table.fixed(version)
        .withLength(header)
        .each({Extended, 9, SetAddress})
        .fixed(form.image.start() + code.entry);
    uint64_t offset = 0;
    int64_t line = 1;
    for (const compiler::HostLine &row : code.image.lines) {
        if (row.offset - code.entry >= code.codeBytes)
            continue;
        table.fixed(AdvancePc).varying(static_cast<int64_t>(row.offset - code.entry - offset));
        table.fixed(AdvanceLine)
            .varying(row.line - line)
            .fixed(SetFile)
            .varying(row.file + 1)
            .fixed(dwarf::Copy);
        offset = row.offset - code.entry;
        line = row.line;
    }
    return table.fixed(AdvancePc)
        .varying(static_cast<int64_t>(code.codeBytes - offset))
        .each({Extended, 1, EndSequence});
}

} // namespace

std::string debugElfOf(const std::deque<KernelForms> &kernels, bool withTunedForms) {
    using namespace dwarf;
    constexpr uint16_t x86With64Bits = 62;
    constexpr uint8_t unitAbbreviation = 1;
    DwarfBytes abbreviations;
    abbreviations.each({unitAbbreviation, CompileUnit, 0, Name, String, LowPc, Address, HighPc, Data8,
                        StatementList, SectionOffset, 0, 0, 0});
    DwarfBytes units;
    DwarfBytes lines;
    std::vector<compiler::NewSection> sections;
    for (const KernelForms &kernel : kernels) {
        for (const auto &form : kernel.forms()) {
            if (form->shape.tuning && !withTunedForms)
                continue;
            const backend::KernelCode code = form->contents();
            sections.push_back({".text." + kernel.name(), code.bytes, code.address, kernel.name()});
            if (form->code.image.files.empty())
                continue;
            DwarfBytes unit;
            unit.fixed(version).fixed(uint32_t{0}).each({sizeof code.address, unitAbbreviation});
            unit.name(form->code.image.files.front()).fixed(code.address).fixed(uint64_t{code.bytes.size()});
            units.withLength(unit.fixed(static_cast<uint32_t>(lines.bytes().size())));
            lines.withLength(lineTableOf(*form));
        }
    }
    if (!units.bytes().empty())
        sections.insert(sections.end(), {{".debug_abbrev", abbreviations.bytes()},
                                         {".debug_info", units.bytes()},
                                         {".debug_line", lines.bytes()}});
    return compiler::writeElf(x86With64Bits, sections);
}

} // namespace nadir::host
