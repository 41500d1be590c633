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
            kernel.requiredGroupSize, kernel.requiredSubGroupSize, kernel.subGroupSize, kernel.attributes);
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
void serialize(Archive &archive, HostRelocation &relocation) {
    archive(relocation.offset, relocation.addend, relocation.target, relocation.name, relocation.part);
}

template <class Archive>
void serialize(Archive &archive, HostLine &line) {
    archive(line.offset, line.file, line.line);
}

template <class Archive>
void serialize(Archive &archive, HostImage &image) {
    archive(image.contents, image.executableBytes, image.totalBytes, image.relocations, image.files,
            image.lines);
}

template <class Archive>
void serialize(Archive &archive, HostKernel &kernel) {
    archive(kernel.bitcode, kernel.fixedLanes, kernel.mayMerge);
}

template <class Archive>
void serialize(Archive &archive, HostModule &module) {
    archive(module.image, module.table, module.program, module.kernels, module.variables);
}

template <class Archive>
void serialize(Archive &archive, HostKernelRequest &request) {
    archive(request.info, request.kernel, request.shape.kind, request.shape.groupSize,
            request.options.oneLane, request.options.optimize);
}

template <class Archive>
void serialize(Archive &archive, HostCode &code) {
    archive(code.image, code.entry, code.codeBytes, code.layout.kind, code.layout.lanes, code.frameBytes,
            code.framePerSubGroup, code.spillBytes, code.defersAdds);
}

std::string encode(const HostModule &module) {
    return toBytes(module);
}

HostModule decodeHostModule(std::string_view bytes) {
    return fromBytes<HostModule>(bytes);
}

std::string encode(const HostKernelRequest &request) {
    return toBytes(request);
}

HostKernelRequest decodeHostKernelRequest(std::string_view bytes) {
    return fromBytes<HostKernelRequest>(bytes);
}

std::string encode(const HostCode &code) {
    return toBytes(code);
}

HostCode decodeHostCode(std::string_view bytes) {
    return fromBytes<HostCode>(bytes);
}

} // namespace nadir::compiler
