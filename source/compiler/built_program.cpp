#include "compiler/built_program.h"

#include <algorithm>

namespace nadir::compiler {

std::shared_ptr<const backend::Program> BuiltProgram::link(std::span<const backend::LinkPart> parts) const {
    std::map<const Program *, uint32_t> positions;
    for (const backend::LinkPart &part : parts)
        positions.emplace(part.program.get(), positions.size());
    Request request{.options = build_.options, .linking = true};
    for (const backend::LinkPart &part : parts) {
        const auto &program = static_cast<const BuiltProgram &>(*part.program);
        RequestPart &requested = request.parts.emplace_back();
        for (const NativeBinary::Module &module : program.build_.binary.modules)
            requested.spirv.push_back(module.spirv);
        for (const auto &[name, exporter] : part.exporters)
            requested.exporters[name] = positions.at(exporter);
        program.describeForLinking(requested);
    }

    auto linked =
        loadLinked({.binary = {.code = client_.compile(target_, request)}, .options = build_.options}, parts);
    completeInitializers([&](const std::string &name) {
        const auto &symbols = parts.front().exporters.at(name)->info().symbols;
        return std::ranges::find(symbols, name, &backend::Symbol::name)->address;
    });
    return linked;
}

} // namespace nadir::compiler
