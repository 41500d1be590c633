// How the helper's replies hold what core needs to know of a program.
#pragma once

#include "backend/program.h"
#include "compiler/archive.h"

namespace nadir::backend {

template <class Archive>
void serialize(Archive &archive, Parameter &parameter) {
    archive(parameter.kind, parameter.offset, parameter.size, parameter.isInteger, parameter.imageType,
            parameter.isWritten);
}

template <class Archive>
void serialize(Archive &archive, KernelInfo &kernel) {
    archive(kernel.name, kernel.parameters, kernel.argumentBytes, kernel.localBytes, kernel.privateBytes,
            kernel.requiredGroupSize, kernel.requiredSubGroupSize, kernel.subGroupSize,
            kernel.followsPointers, kernel.attributes);
}

template <class Archive>
void serialize(Archive &archive, Symbol &symbol) {
    archive(symbol.name, symbol.kind, symbol.linkage, symbol.address, symbol.size);
}

template <class Archive>
void serialize(Archive &archive, Import &import) {
    archive(import.name, import.required);
}

template <class Archive>
void serialize(Archive &archive, ProgramInfo &program) {
    archive(program.kernels, program.symbols, program.imports);
}

} // namespace nadir::backend
