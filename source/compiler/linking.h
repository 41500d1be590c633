#pragma once

#include "backend/program.h"
#include "compiler/native_binary.h"
#include "compiler/request.h"

namespace nadir::compiler {

/// For Program::link(). `binaryOf` gives the NativeBinary of a part's program.
template <class BinaryOf>
Request requestLinking(std::span<const backend::LinkPart> parts, const Options &options, BinaryOf binaryOf) {
    std::map<const backend::Program *, uint32_t> positions;
    for (const backend::LinkPart &part : parts)
        positions.emplace(part.program.get(), positions.size());
    Request request{.options = options, .linking = true};
    for (const backend::LinkPart &part : parts) {
        RequestPart &requested = request.parts.emplace_back();
        for (const NativeBinary::Module &module : binaryOf(*part.program).modules)
            requested.spirv.push_back(module.spirv);
        for (const auto &[name, exporter] : part.exporters)
            requested.exporters[name] = positions.at(exporter);
    }
    return request;
}

} // namespace nadir::compiler
