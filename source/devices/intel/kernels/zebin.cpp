#include "devices/intel/kernels/zebin.h"

#include "devices/intel/kernels/wide_moves.h"

#include <bit>
#include <cstring>
#include <numeric>

namespace nadir::intel::kernels {
namespace {

using compiler::liesWithin;
using compiler::malformed;
using Part = Zebin::Patch::Part;

/// The compiler's code refers to these, and the driver defines them.
constexpr std::string_view blockSizeSymbol = "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0";
constexpr std::string_view localIdsOffsetSymbol = "__INTEL_PER_THREAD_OFF";
constexpr std::string_view surfaceSizeSymbol = "__INTEL_SURFACE_STATE_SIZE";
constexpr std::string_view tileSymbol = "__SubDeviceID";

constexpr std::string_view stringsSection = ".data.const.string";
constexpr uint64_t mostDataBytes = uint64_t{4} << 30;

class ZebinReader {
public:
    ZebinReader(const Elf &elf, Zebin &zebin)
        : elf_(elf),
          zebin_(zebin),
          loaded_(elf.sections().size()),
          kernelOf_(elf.sections().size()),
          symbols_(elf.symbols()) {}

    void read(const Facts &facts) {
        layOutCode();
        layOutData();
        readSymbols();
        const std::vector<Elf::Relocation> relocations = elf_.relocations(symbols_.size());
        // Only code that is told the block's size can skip it.
        for (const Elf::Relocation &relocation : relocations)
            if (Kernel *kernel = kernelOf_[relocation.section];
                kernel != nullptr && kernel->callsFunctions &&
                symbols_[relocation.symbol].name == blockSizeSymbol)
                kernel->takesBlock = true;
        for (const Elf::Relocation &relocation : relocations)
            if (relocation.type != NoRelocation && loaded_[relocation.section])
                zebin_.patches.push_back(patchFor(relocation));
        for (const Zebin::Section &section : zebin_.sections)
            if (section.place.isCode && facts.needs(SplitWideMoves))
                splitWideMoves(section, zebin_.patches);
        std::ranges::sort(zebin_.patches, {}, &Zebin::Patch::at);
        findImports();
    }

private:
    void load(size_t index, bool isCode, uint64_t &end) {
        const Elf::Section &section = elf_.sections()[index];
        if (section.size > mostDataBytes || end + section.size > mostDataBytes ||
            (isCode && section.size != section.bytes.size()))
            malformed("section {} has {} bytes", quote(section.name), section.size);
        loaded_[index] =
            zebin_.sections.emplace_back(Zebin::Section{{isCode, end}, section.bytes, section.size, index});
        end += section.size;
    }

    void layOutCode() {
        constexpr std::string_view prefix = ".text.";
        constexpr uint64_t alignment = 64;
        // A function's address is its distance from the instruction base, and must not be null.
        uint64_t end = alignment;
        std::map<std::string_view, size_t> byKernel;
        for (size_t index = 1; index < loaded_.size(); ++index) {
            const std::string_view name = elf_.sections()[index].name;
            if (name != ".text" && !name.starts_with(prefix))
                continue;
            byKernel[name.substr(std::min(name.size(), prefix.size()))] = index;
            load(index, true, end);
            end = roundUp(end, alignment);
        }
        // Instructions are fetched ahead, by up to 3.5 KiB.
        zebin_.codeBytes = byKernel.empty() ? 0 : end + 4096;

        for (size_t position = 0; position < zebin_.info.kernels.size(); ++position) {
            Kernel &kernel = zebin_.info.kernels[position];
            const std::string &name = zebin_.info.descriptions[position].name;
            const size_t index = byKernel[name];
            const std::optional<Zebin::Section> &code = loaded_[index];
            if (!code || code->size <= kernel.prologueBytes || kernelOf_[index] != nullptr)
                malformed("kernel {} has no code of its own", quote(name));
            kernel.start = static_cast<uint32_t>(code->place.offset);
            kernelOf_[index] = &kernel;
        }
    }

    /// The code finds variables at fixed distances from the first of these sections.
    Zebin::Span layOutTogether(std::initializer_list<std::string_view> names, uint64_t start) {
        uint64_t end = start;
        for (const std::string_view name : names) {
            const auto &sections = elf_.sections();
            const auto section =
                std::ranges::find(sections.begin() + 1, sections.end(), name, &Elf::Section::name);
            if (section == sections.end())
                continue;
            const uint64_t alignment = std::max<uint64_t>(section->alignment, 1);
            if (!std::has_single_bit(alignment) || alignment > Zebin::dataAlignment)
                malformed("section {} is aligned to {}; the limit is {}", quote(name), alignment,
                          Zebin::dataAlignment);
            end = roundUp(end, alignment);
            load(static_cast<size_t>(section - sections.begin()), false, end);
            zebin_.dataBytes = end;
        }
        return {{false, start}, end - start};
    }

    void layOutData() {
        zebin_.constants = layOutTogether({".data.const", ".data.global_const", ".bss.const"}, 0);
        zebin_.variables =
            layOutTogether({".data.global", ".bss.global"}, roundUp(zebin_.dataBytes, Zebin::dataAlignment));
        // Past the start of a page, so that a format's address cannot be taken for the tag of a value.
        zebin_.hasPrintStrings = layOutTogether({stringsSection}, zebin_.dataBytes + 64).size != 0;
    }

    /// Empty for one that is defined elsewhere, or in a section that is not loaded.
    std::optional<Zebin::Place> placeOf(const Elf::Symbol &symbol) const {
        if (symbol.section >= loaded_.size())
            return std::nullopt;
        const std::optional<Zebin::Section> &section = loaded_[symbol.section];
        if (!section)
            return std::nullopt;
        // The compiler counts a zeroed variable from the start of the initialised ones, in their section.
        const uint64_t room =
            section->place.isCode ? section->size : zebin_.dataBytes - section->place.offset;
        if (!liesWithin(symbol.offset, symbol.size, room))
            malformed("symbol {} has {} bytes at offset {}, where there are {}", quote(symbol.name),
                      symbol.size, symbol.offset, room);
        return Zebin::Place{section->place.isCode, section->place.offset + symbol.offset};
    }

    void readSymbols() {
        using Description = backend::Symbol;
        std::map<std::string_view, Zebin::Symbol> byName;
        for (const Elf::Symbol &symbol : symbols_) {
            const std::optional<Zebin::Place> place = placeOf(symbol);
            if (!place || elf_.sections()[symbol.section].name == stringsSection)
                continue;
            const Zebin::Symbol &found = byName[symbol.name] = {
                {.name = std::string(symbol.name),
                 .kind = place->isCode ? Description::Kind::Function : Description::Kind::Variable,
                 .linkage = symbol.isWeak ? Description::Linkage::LinkOnce : Description::Linkage::Export,
                 .size = symbol.size},
                *place};
            if (!symbol.isLocal)
                zebin_.symbols.push_back(found);
        }
        for (const ZeInfo::Alias &alias : zebin_.info.aliases) {
            const auto found = byName.find(alias.symbol);
            if (found == byName.end())
                continue;
            const auto &[original, place] = found->second;
            zebin_.symbols.push_back(
                {{alias.forHost, original.kind, Description::Linkage::Host, 0, original.size}, place});
        }
    }

    std::optional<uint64_t> driversValue(const Elf::Relocation &relocation) const {
        const std::string_view name = symbols_[relocation.symbol].name;
        const Kernel *kernel = kernelOf_[relocation.section];
        if (relocation.type == LocalIdsOffset || name == localIdsOffsetSymbol)
            return kernel != nullptr ? kernel->payloadBytes - kernel->inlinedBytes : 0;
        if (name == blockSizeSymbol)
            return kernel != nullptr ? kernel->blockBytes() : 0;
        if (name == surfaceSizeSymbol)
            return 64;
        // The code takes a null pointer to the tile's number to mean tile 0.
        if (name == tileSymbol || (name.empty() && symbols_[relocation.symbol].section == 0))
            return 0;
        return std::nullopt;
    }

    Zebin::Patch patchFor(const Elf::Relocation &relocation) const {
        const Zebin::Section section = loaded_[relocation.section].value_or(Zebin::Section{});
        const size_t size = relocation.type == Address ? 8 : 4;
        if (relocation.type > LocalIdsOffset || !liesWithin(relocation.offset, size, section.size))
            malformed("section {}, of {} bytes, has a relocation of type {} at offset {}",
                      quote(elf_.sections()[relocation.section].name), section.size, relocation.type,
                      relocation.offset);
        Zebin::Patch patch{.at = {section.place.isCode, section.place.offset + relocation.offset},
                           .part = relocation.type == Address ? Part::Whole : Part::Low,
                           .addend = relocation.addend};
        if (relocation.type == AddressHigh)
            patch.part = Part::High;
        if (const std::optional<uint64_t> value = driversValue(relocation)) {
            patch.addend = *value;
            return patch;
        }
        // Data holds an addend of its own; code holds a placeholder.
        if (!section.place.isCode && liesWithin(relocation.offset, size, section.bytes.size())) {
            uint64_t held = 0;
            std::memcpy(&held, &section.bytes[relocation.offset], size);
            patch.addend += patch.part == Part::High ? held << 32 : held;
        }
        const Elf::Symbol &symbol = symbols_[relocation.symbol];
        patch.target = placeOf(symbol);
        patch.targetSize = symbol.size;
        if (!patch.target && symbol.section != 0)
            malformed("symbol {} is in section {}, which holds neither code nor data", quote(symbol.name),
                      symbol.section);
        if (!patch.target)
            patch.import = symbol.name;
        return patch;
    }

    /// An import is required if data names it, or a kernel, or a function that those lead to.
    void findImports() {
        std::vector<Zebin::Span> roots{{{false, 0}, zebin_.dataBytes}};
        if (std::ranges::any_of(zebin_.info.kernels, &Kernel::callsThroughPointers))
            roots.push_back({{true, 0}, zebin_.codeBytes});
        for (size_t index = 0; index < loaded_.size(); ++index)
            if (const std::optional<Zebin::Section> &code = loaded_[index];
                code && kernelOf_[index] != nullptr)
                roots.push_back({code->place, code->size});
        const std::set<std::string_view> required = zebin_.importsReachedFrom(std::move(roots));
        std::set<std::string_view> listed;
        for (const Zebin::Patch &patch : zebin_.patches)
            if (!patch.import.empty() && listed.insert(patch.import).second)
                zebin_.imports.push_back({std::string(patch.import), required.contains(patch.import)});
    }

    const Elf &elf_;
    Zebin &zebin_;
    /// These two go by a section's number.
    std::vector<std::optional<Zebin::Section>> loaded_;
    std::vector<Kernel *> kernelOf_;
    std::vector<Elf::Symbol> symbols_;
};

} // namespace

Target::Target(const Elf &elf) {
    // Generators other than Intel's compiler name the GPU in the ELF header.
    constexpr uint16_t intelGraphics = 205;
    constexpr uint32_t machineIsCore = 1 << 15;
    if (elf.machine() != intelGraphics)
        ((elf.flags() & machineIsCore) != 0 ? coreFamily : productFamily) = elf.machine();
    const std::map<uint32_t, uint32_t *> byType{
        {1, &productFamily}, {2, &coreFamily}, {6, &ipVersion}, {8, &blockVersion}};
    for (const Elf::Note &note : elf.notes(".note.intelgt.compat"))
        if (const auto found = byType.find(note.type);
            found != byType.end() && note.owner == "IntelGT" && note.bytes.size() == sizeof(uint32_t))
            std::memcpy(found->second, note.bytes.data(), sizeof(uint32_t));
}

bool Target::runsOn(const Facts &facts) const {
    if (ipVersion != 0) {
        const Facts *own = findFacts(ipVersion);
        const uint32_t version =
            own != nullptr && own->core().steppingsShareCode ? own->ipVersion : ipVersion;
        return version == facts.ipVersion || version == facts.alsoRuns;
    }
    return (productFamily != 0 || coreFamily != 0) &&
           (productFamily == 0 || productFamily == facts.productFamily) &&
           (coreFamily == 0 || coreFamily == facts.core().family);
}

std::string Target::name() const {
    return ipVersion != 0 ? nameOf(ipVersion)
                          : text("product family {} with core family {}", productFamily, coreFamily);
}

Zebin::Zebin(std::string_view file, const Facts &facts) {
    const Elf elf(file);
    const std::string_view description = elf.contentsOf(".ze_info");
    info = readZeInfo(description, facts, Target(elf).blockVersion);
    // .ze_info does not say that a kernel writes to an image by its handle, so the SPIR-V has to.
    if (facts.generation.hasBindlessImages() &&
        elf.contentsOf(".spv").find("SPV_INTEL_bindless_images") != std::string_view::npos)
        for (size_t position = 0; position < info.kernels.size(); ++position)
            info.kernels[position].usesImages = info.descriptions[position].followsPointers = true;
    ZebinReader(elf, *this).read(facts);
    if (description.empty() && codeBytes != 0)
        malformed("it has code, but no .ze_info");
}

std::set<std::string_view> Zebin::importsReachedFrom(std::vector<Span> spans) const {
    std::set<std::string_view> reached;
    // Each patch is followed once. One that has been leads on to a later one.
    std::vector<size_t> next(patches.size() + 1);
    std::iota(next.begin(), next.end(), 0);
    const auto unvisitedFrom = [&](size_t index) {
        while (next[index] != index)
            index = next[index] = next[next[index]];
        return index;
    };
    while (!spans.empty()) {
        const Span span = spans.back();
        spans.pop_back();
        const Place end{span.start.isCode, span.start.offset + span.size};
        const auto first = std::ranges::lower_bound(patches, span.start, {}, &Patch::at) - patches.begin();
        for (size_t index = unvisitedFrom(static_cast<size_t>(first));
             index < patches.size() && patches[index].at < end; index = unvisitedFrom(index)) {
            next[index] = index + 1;
            const Patch &patch = patches[index];
            if (patch.target)
                spans.push_back({*patch.target, patch.targetSize});
            else if (!patch.import.empty())
                reached.insert(patch.import);
        }
    }
    return reached;
}

} // namespace nadir::intel::kernels
