#include "compiler/ptx_module.h"

#include "compiler/program_archive.h"

namespace nadir::compiler {

template <class Archive>
void serialize(Archive &archive, PtxImageUse &use) {
    archive(use.kind, use.imageOffset, use.samplerOffset, use.detail);
}

template <class Archive>
void serialize(Archive &archive, PtxKernel &kernel) {
    archive(kernel.entry, kernel.hasOutput, kernel.isRecursive, kernel.imageUses);
}

template <class Archive>
void serialize(Archive &archive, PtxVariable::Pointer &pointer) {
    archive(pointer.offset, pointer.import, pointer.addend);
}

template <class Archive>
void serialize(Archive &archive, PtxVariable &variable) {
    archive(variable.name, variable.key, variable.symbols, variable.pointers);
}

template <class Archive>
void serialize(Archive &archive, PtxModule &module) {
    archive(module.text, module.program, module.kernels, module.variables);
}

std::string entryForLargestGroups(std::string_view ptx, const std::string &entry, std::string_view name) {
    constexpr std::string_view closing = "\n}\n";
    const size_t start = ptx.find(".visible .entry " + entry + "(");
    const size_t body = ptx.find("\n{\n", start);
    const size_t end = ptx.find(closing, body);
    if (end == std::string_view::npos)
        fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "the PTX has no entry {}", quote(entry));
    const std::string bounded = text("{}\n.maxntid {}{}", ptx.substr(start, body - start), ptxMaxGroupSize,
                                     ptx.substr(body, end + closing.size() - body));
    // The names of its parameters start with its own.
    std::string renamed;
    size_t copied = 0;
    for (size_t at = 0; (at = bounded.find(entry, copied)) != std::string::npos; copied = at + entry.size())
        renamed.append(bounded, copied, at - copied).append(name);
    return renamed.append(bounded, copied);
}

std::string encode(const PtxModule &module) {
    return toBytes(module);
}

PtxModule decodePtxModule(std::string_view bytes) {
    return fromBytes<PtxModule>(bytes);
}

} // namespace nadir::compiler
