#include "compiler/ptx_module.h"

#include "compiler/program_archive.h"

namespace nadir::compiler {

template <class Archive>
void serialize(Archive &archive, PtxKernel &kernel) {
    archive(kernel.entry, kernel.writesText);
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

std::string encode(const PtxModule &module) {
    return toBytes(module);
}

PtxModule decodePtxModule(std::string_view bytes) {
    return fromBytes<PtxModule>(bytes);
}

} // namespace nadir::compiler
