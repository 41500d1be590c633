#include "devices/intel/kernels/linked_program.h"

#include "devices/intel/kernels/debug_elf.h"
#include "devices/intel/kernels/texture.h"

namespace nadir::intel::kernels {
namespace {

using backend::LinkPart;

const Zebin &zebinOf(const backend::Program &program) {
    return static_cast<const LinkedProgram &>(program).image().zebin();
}

/// Core has seen to the first part's own imports. The functions that those lead to may have more.
void requireExporters(std::span<const LinkPart> parts) {
    std::set<std::pair<const backend::Program *, std::string_view>> seen;
    std::vector<std::pair<const backend::Program *, std::string_view>> pending;
    for (const backend::Import &import : parts.front().program->info().imports)
        if (import.required)
            pending.emplace_back(parts.front().program.get(), import.name);
    while (!pending.empty()) {
        const auto [importer, name] = pending.back();
        pending.pop_back();
        if (!seen.emplace(importer, name).second)
            continue;
        const auto &exporters = std::ranges::find(parts, importer, [](const LinkPart &part) {
                                    return part.program.get();
                                })->exporters;
        const auto exporter = exporters.find(std::string(name));
        if (exporter == exporters.end())
            fail(ZE_RESULT_ERROR_MODULE_LINK_FAILURE, "no module exports {}", quote(name));
        const Zebin &zebin = zebinOf(*exporter->second);
        for (const Zebin::Symbol &symbol : zebin.symbols)
            if (symbol.description.name == name)
                for (const std::string_view next :
                     zebin.importsReachedFrom({{symbol.place, symbol.description.size}}))
                    pending.emplace_back(exporter->second, next);
    }
}

} // namespace

LinkedProgram::LinkedProgram(std::vector<std::shared_ptr<Image>> images, std::string log)
    : images_(std::move(images)), log_(std::move(log)) {
    const Zebin &zebin = image().zebin();
    info_.kernels = zebin.info.descriptions;
    info_.imports = zebin.imports;
    for (const Zebin::Symbol &symbol : zebin.symbols)
        info_.symbols.emplace_back(symbol.description).address = image().addressOf(symbol.place);

    Needs ofFunctions;
    for (const auto &each : images_) {
        ofFunctions.add(each->zebin().info.ofFunctions);
        // Older compilers do not say which functions print.
        ofFunctions.prints |= each->zebin().hasPrintStrings;
    }
    for (const Kernel &kernel : zebin.info.kernels) {
        needs_.push_back(kernel.needs);
        if (kernel.callsFunctions)
            needs_.back().add(ofFunctions);
    }
}

const void *LinkedProgram::prepare(const backend::Launch &launch) const {
    for (const auto &[parameter, access] : kernel(launch.kernel).images) {
        if (!launch.images || !(*launch.images)[parameter])
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "argument {} of kernel {} is an image, and has not been set", parameter,
                 quote(info_.kernels[launch.kernel].name));
        Texture::of((*launch.images)[parameter]).requireAccess(access);
    }
    return nullptr;
}

std::shared_ptr<const backend::Program> LinkedProgram::link(std::span<const backend::LinkPart> parts) const {
    requireExporters(parts);
    std::vector<std::shared_ptr<Image>> images;
    for (const backend::LinkPart &part : parts) {
        // In place, so that a function keeps the address that the application may already have.
        Image &image =
            *images.emplace_back(static_cast<const LinkedProgram &>(*part.program).images_.front());
        for (const auto &[name, exporter] : part.exporters)
            image.bind(name,
                       std::ranges::find(exporter->info().symbols, name, &backend::Symbol::name)->address);
    }
    return std::make_shared<LinkedProgram>(std::move(images), log_);
}

std::optional<backend::CodeLocation> LinkedProgram::locate(uint64_t address) const {
    // Stall samples leave out the three low bits, which are 0 for every instruction.
    const uint64_t offset = address * 8 - image().addressOf({true, 0});
    const Zebin &zebin = image().zebin();
    for (const Zebin::Symbol &symbol : zebin.symbols)
        if (symbol.place.isCode && offset - symbol.place.offset < symbol.description.size)
            return {{symbol.description.name.c_str(), offset - symbol.place.offset}};
    for (const Zebin::Section &section : zebin.sections) {
        const auto owner = std::ranges::find(zebin.info.kernels, section.place.offset, &Kernel::start);
        if (section.place.isCode && offset - section.place.offset < section.size &&
            owner != zebin.info.kernels.end())
            return {{info_.kernels[owner - zebin.info.kernels.begin()].name.c_str(), offset - owner->start}};
    }
    return std::nullopt;
}

backend::KernelCode LinkedProgram::code(uint32_t position) const {
    const Zebin::Place start{true, kernel(position).start};
    // An empty section may lie at the same place.
    const auto section = std::ranges::find_if(image().zebin().sections, [&](const Zebin::Section &each) {
        return each.place == start && each.size != 0;
    });
    return {image().virtualAddressOf(start), image().contentsOf(*section)};
}

std::optional<std::string> LinkedProgram::debugElf(size_t /*roomBytes*/) const {
    return debugElfOf(image());
}

const char *LinkedProgram::findString(uint64_t address) const {
    for (const auto &each : images_)
        if (const char *found = each->findString(address))
            return found;
    return nullptr;
}

} // namespace nadir::intel::kernels
