#include "devices/intel/kernels/debug_elf.h"

namespace nadir::intel::kernels {

std::string debugElfOf(const Image &image) {
    const Elf elf(image.file());
    const std::vector<Elf::Section> &sections = elf.sections();
    std::vector<uint64_t> addresses(sections.size());
    std::map<std::string_view, uint64_t> codeByName;
    for (const Zebin::Section &section : image.zebin().sections) {
        addresses[section.number] = section.size != 0 ? image.virtualAddressOf(section.place) : 0;
        if (section.place.isCode)
            codeByName[sections[section.number].name] = addresses[section.number];
    }
    std::string placed = elf.placedAt(addresses);
    const auto write = [&](size_t section, uint64_t offset, std::string_view bytes) {
        if (const std::string_view own = sections[section].bytes;
            compiler::liesWithin(offset, bytes.size(), own.size()) && !own.empty())
            placed.replace(static_cast<size_t>(own.data() - image.file().data()) + offset, bytes.size(),
                           bytes);
    };
    for (const Zebin::Section &section : image.zebin().sections)
        if (!section.bytes.empty())
            write(section.number, 0, image.contentsOf(section));

    const std::vector<Elf::Symbol> symbols = elf.symbols();
    for (const Elf::Relocation &relocation : elf.relocations(symbols.size())) {
        if (addresses[relocation.section] != 0 || relocation.type < Address || relocation.type > AddressHigh)
            continue;
        // The compiler's DWARF knows a kernel's code by a symbol that has only the name of its section.
        const Elf::Symbol &symbol = symbols[relocation.symbol];
        const auto code = codeByName.find(symbol.name);
        const uint64_t start = code != codeByName.end()            ? code->second
                               : symbol.section < addresses.size() ? addresses[symbol.section]
                                                                   : 0;
        const uint64_t value =
            (start + symbol.offset + relocation.addend) >> (relocation.type == AddressHigh ? 32 : 0);
        write(relocation.section, relocation.offset,
              {reinterpret_cast<const char *>(&value),
               relocation.type == Address ? sizeof(uint64_t) : sizeof(uint32_t)});
    }
    return placed;
}

} // namespace nadir::intel::kernels
