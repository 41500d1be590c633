#include "devices/intel/kernels/linked_program.h"

namespace nadir::intel::kernels {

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

std::shared_ptr<const backend::Program> LinkedProgram::link(std::span<const backend::LinkPart> parts) const {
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

const char *LinkedProgram::findString(uint64_t address) const {
    for (const auto &each : images_)
        if (const char *found = each->findString(address))
            return found;
    return nullptr;
}

} // namespace nadir::intel::kernels
