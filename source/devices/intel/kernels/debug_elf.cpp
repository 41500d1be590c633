#include "devices/intel/kernels/debug_elf.h"

#include <cstring>

namespace nadir::intel::kernels {
namespace {

/// Where each unit of a DWARF section ends.
std::vector<uint64_t> endsOfUnits(std::string_view section) {
    std::vector<uint64_t> ends;
    uint32_t length = 0;
    for (uint64_t at = 0; at + sizeof length <= section.size(); ends.push_back(at)) {
        std::memcpy(&length, &section[at], sizeof length);
        at += sizeof length + length;
    }
    return ends;
}

class DebugElf {
public:
    explicit DebugElf(const Image &image)
        : image_(image), elf_(image.file()), addresses_(elf_.sections().size()) {
        for (const Zebin::Section &section : image.zebin().sections) {
            addresses_[section.number] = section.size != 0 ? image.virtualAddressOf(section.place) : 0;
            if (section.place.isCode) {
                codeByName_[elf_.sections()[section.number].name] = addresses_[section.number];
                codeInOrder_.push_back(addresses_[section.number]);
            }
        }
        for (size_t number = 0; number < addresses_.size(); ++number)
            if (const Elf::Section &section = elf_.sections()[number];
                section.name == ".debug_info" || section.name == ".debug_line")
                unitEnds_[number] = endsOfUnits(section.bytes);
    }

    std::string make() const {
        std::string placed = elf_.placedAt(addresses_);
        const auto write = [&](size_t section, uint64_t offset, std::string_view bytes) {
            const std::string_view own = elf_.sections()[section].bytes;
            if (!own.empty() && compiler::liesWithin(offset, bytes.size(), own.size()))
                placed.replace(static_cast<size_t>(own.data() - image_.file().data()) + offset, bytes.size(),
                               bytes);
        };
        for (const Zebin::Section &section : image_.zebin().sections)
            if (!section.bytes.empty())
                write(section.number, 0, image_.contentsOf(section));

        const std::vector<Elf::Symbol> symbols = elf_.symbols();
        for (const Elf::Relocation &relocation : elf_.relocations(symbols.size())) {
            if (addresses_[relocation.section] != 0 || relocation.type < Address ||
                relocation.type > AddressHigh)
                continue;
            const Elf::Symbol &symbol = symbols[relocation.symbol];
            const uint64_t value = (sectionOf(symbol, relocation) + symbol.offset + relocation.addend) >>
                                   (relocation.type == AddressHigh ? 32 : 0);
            write(relocation.section, relocation.offset,
                  {reinterpret_cast<const char *>(&value),
                   relocation.type == Address ? sizeof(uint64_t) : sizeof(uint32_t)});
        }
        return placed;
    }

private:
    /// The compiler's DWARF knows a kernel's code by a symbol that has only the name of its section. With
    /// several kernels, version 2.40 loses some of those names. It writes a unit for each section of code, in
    /// their order.
    uint64_t sectionOf(const Elf::Symbol &symbol, const Elf::Relocation &relocation) const {
        if (const auto code = codeByName_.find(symbol.name); code != codeByName_.end())
            return code->second;
        if (const auto units = unitEnds_.find(relocation.section);
            symbol.name.empty() && relocation.type == Address && units != unitEnds_.end() &&
            units->second.size() == codeInOrder_.size()) {
            const auto unit = static_cast<size_t>(std::ranges::upper_bound(units->second, relocation.offset) -
                                                  units->second.begin());
            return unit < codeInOrder_.size() ? codeInOrder_[unit] : 0;
        }
        return symbol.section < addresses_.size() ? addresses_[symbol.section] : 0;
    }

    const Image &image_;
    const Elf elf_;
    /// By a section's number. 0 for one that is not loaded.
    std::vector<uint64_t> addresses_;
    std::map<std::string_view, uint64_t> codeByName_;
    std::vector<uint64_t> codeInOrder_;
    std::map<size_t, std::vector<uint64_t>> unitEnds_;
};

} // namespace

std::string debugElfOf(const Image &image) {
    return DebugElf(image).make();
}

} // namespace nadir::intel::kernels
