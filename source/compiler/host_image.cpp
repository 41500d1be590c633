#include "compiler/host_image.h"

#include "compiler/archive.h"

namespace nadir::backend {

template <class Archive>
void serialize(Archive &archive, Parameter &parameter) {
    archive(parameter.kind, parameter.offset, parameter.size, parameter.isInteger);
}

template <class Archive>
void serialize(Archive &archive, KernelInfo &kernel) {
    archive(kernel.name, kernel.parameters, kernel.argumentBytes, kernel.localBytes, kernel.privateBytes,
            kernel.spillBytes, kernel.requiredGroupSize, kernel.requiredSubGroupSize, kernel.subGroupSize,
            kernel.attributes);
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

namespace nadir::compiler {

template <class Archive>
void serialize(Archive &archive, HostVariant &variant) {
    archive(variant.entry, variant.codeBytes, variant.lanes, variant.wholeRows, variant.frameBytes,
            variant.framePerSubGroup);
}

template <class Archive>
void serialize(Archive &archive, HostRelocation &relocation) {
    archive(relocation.offset, relocation.addend, relocation.target, relocation.name, relocation.part);
}

template <class Archive>
void serialize(Archive &archive, HostLine &line) {
    archive(line.offset, line.file, line.line);
}

template <class Archive>
void serialize(Archive &archive, HostImage &image) {
    archive(image.contents, image.executableBytes, image.totalBytes, image.relocations, image.program,
            image.variants, image.variables, image.files, image.lines);
}

std::string encode(const HostImage &image) {
    return toBytes(image);
}

HostImage decodeHostImage(std::string_view bytes) {
    return fromBytes<HostImage>(bytes);
}

} // namespace nadir::compiler
