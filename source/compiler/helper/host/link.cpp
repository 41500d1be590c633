#include "compiler/helper/host/link.h"

#include "compiler/helper/host/line_table.h"
#include "compiler/helper/reject.h"

#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/Endian.h>

#include <map>

namespace nadir::compiler {
namespace {

using namespace llvm;
using object::ELFSectionRef;
using object::SymbolRef;

/// jmp *2(%rip), two bytes of padding, then the address.
constexpr std::string_view stubCode{"\xff\x25\x02\x00\x00\x00\xcc\xcc\0\0\0\0\0\0\0\0", 16};
constexpr uint64_t stubAddressOffset = 8;
/// Code reaches its data by 32-bit offsets.
constexpr uint64_t maxImageBytes = INT32_MAX;

class ImageBuilder {
public:
    ImageBuilder(const object::ObjectFile &object, HostImage &image) : object_(object), image_(image) {}

    StringMap<PlacedSymbol> run() {
        placeSections(
            [](const ELFSectionRef &section) { return (section.getFlags() & ELF::SHF_WRITE) == 0; });
        placeStubs();
        image_.totalBytes = image_.executableBytes = alignTo(image_.totalBytes + 1, HostImage::pageBytes);
        placeSections([](const ELFSectionRef &section) { return !section.isBSS(); });
        placeSections([](const ELFSectionRef &) { return true; });

        for (const object::SectionRef &relocations : object_.sections())
            if (const auto target = cantFail(relocations.getRelocatedSection());
                target != object_.section_end() && starts_.contains(target->getIndex()))
                for (const object::ELFRelocationRef relocation : relocations.relocations())
                    relocate(relocation, starts_[target->getIndex()] + relocation.getOffset());

        readLineTable(object_, starts_, image_);

        StringMap<PlacedSymbol> places;
        for (const object::ELFSymbolRef symbol : object_.symbols())
            if ((cantFail(symbol.getFlags()) & SymbolRef::SF_Global) != 0)
                places[cantFail(symbol.getName())] = {offsetOf(symbol), symbol.getSize()};
        return places;
    }

private:
    uint64_t append(uint64_t size, Align alignment, StringRef contents) {
        const uint64_t start = alignTo(image_.totalBytes, alignment);
        image_.totalBytes = SaturatingAdd(start, size);
        if (image_.totalBytes > maxImageBytes || alignment > HostImage::pageBytes)
            reject("the module's variables need more than {} bytes, or an alignment over {}", maxImageBytes,
                   HostImage::pageBytes);
        if (!contents.empty()) {
            image_.contents.resize(start);
            image_.contents += contents;
        }
        return start;
    }

    void placeSections(function_ref<bool(const ELFSectionRef &)> wanted) {
        for (const ELFSectionRef section : object_.sections())
            if ((section.getFlags() & ELF::SHF_ALLOC) != 0 && !starts_.contains(section.getIndex()) &&
                wanted(section))
                starts_[section.getIndex()] = append(section.getSize(), section.getAlignment(),
                                                     section.isBSS() ? "" : cantFail(section.getContents()));
    }

    static bool isUndefined(const SymbolRef &symbol) {
        return (cantFail(symbol.getFlags()) & SymbolRef::SF_Undefined) != 0;
    }

    /// What the code needs from outside may be anywhere in the address space, too far for it to reach.
    void placeStubs() {
        for (const object::SectionRef &relocations : object_.sections()) {
            for (const object::RelocationRef &relocation : relocations.relocations()) {
                const StringRef name = cantFail(relocation.getSymbol()->getName());
                if (relocation.getType() == ELF::R_X86_64_64 || !isUndefined(*relocation.getSymbol()) ||
                    stubs_.contains(name))
                    continue;
                stubs_[name] = append(stubCode.size(), Align(stubCode.size()), stubCode);
                image_.relocations.push_back(
                    {stubs_[name] + stubAddressOffset, 0, HostRelocation::Target::Function, name.str()});
            }
        }
    }

    uint64_t offsetOf(const SymbolRef &symbol) {
        const auto section = cantFail(symbol.getSection());
        return section == object_.section_end() ? stubs_.lookup(cantFail(symbol.getName()))
                                                : starts_[section->getIndex()] + cantFail(symbol.getValue());
    }

    void relocate(const object::ELFRelocationRef &relocation, uint64_t place) {
        uint64_t target =
            offsetOf(*relocation.getSymbol()) + static_cast<uint64_t>(cantFail(relocation.getAddend()));
        switch (relocation.getType()) {
        case ELF::R_X86_64_64:
            if (const SymbolRef symbol = *relocation.getSymbol(); isUndefined(symbol))
                image_.relocations.push_back({place, target - offsetOf(symbol),
                                              HostRelocation::Target::Function,
                                              cantFail(symbol.getName()).str()});
            else
                image_.relocations.push_back({place, target});
            return;
        case ELF::R_X86_64_GOTPCREL:
        case ELF::R_X86_64_GOTPCRELX:
        case ELF::R_X86_64_REX_GOTPCRELX:
            // Only imports are reached this way. A stub's address field serves as their table entry.
            if (!stubs_.contains(cantFail(relocation.getSymbol()->getName())))
                break;
            target += stubAddressOffset;
            [[fallthrough]];
        case ELF::R_X86_64_PC32:
        case ELF::R_X86_64_PLT32:
            support::endian::write32le(&image_.contents[place], static_cast<uint32_t>(target - place));
            return;
        default:
            break;
        }
        reject("internal error: the code has a relocation of type {}", relocation.getType());
    }

    const object::ObjectFile &object_;
    HostImage &image_;
    /// By section index.
    std::map<uint64_t, uint64_t> starts_;
    StringMap<uint64_t> stubs_;
};

} // namespace

StringMap<PlacedSymbol> link(StringRef object, HostImage &image) {
    const auto file = cantFail(object::ObjectFile::createELFObjectFile({object, "module"}));
    return ImageBuilder(*file, image).run();
}

} // namespace nadir::compiler
