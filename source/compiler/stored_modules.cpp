#include "compiler/stored_modules.h"

#include "compiler/elf.h"
#include "compiler/spirv.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace nadir::compiler {
namespace {

constexpr uint32_t spirvSectionType = 0xff000009;

/// Of a zebin, or of an archive that has one for each of several GPUs. Those share their SPIR-V, which is
/// then in a member of its own, and the rest of what they were built from may be in any member.
NativeBinary::Module moduleIn(std::string_view binary) {
    std::string_view spirv;
    std::string_view ids;
    std::string_view values;
    std::string_view flags;
    for (const ArchiveMember &member : membersOf(binary)) {
        if (!Elf::isOne(member.bytes) && isArchive(binary))
            continue;
        const Elf elf(member.bytes);
        const auto own = std::ranges::find(elf.sections(), spirvSectionType, &Elf::Section::type);
        if (own != elf.sections().end())
            spirv = own->bytes;
        if (const std::string_view found = elf.contentsOf(".misc.specConstantsIds"); !found.empty()) {
            ids = found;
            values = elf.contentsOf(".misc.specConstantsValues");
        }
        for (const std::string_view name : {".misc.buildOptions", "BuildOptions"})
            if (const std::string_view found = elf.contentsOf(name); !found.empty())
                flags = found;
        if (!spirv.empty())
            break;
    }
    if (spirv.empty())
        fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "it holds no SPIR-V. Compile it without ocloc's "
                                                    "-exclude_ir; for SYCL, add spir64 to -fsycl-targets");

    std::vector<backend::SpecializationConstant> constants(ids.size() / sizeof(uint32_t));
    if (values.size() != constants.size() * sizeof(uint64_t))
        malformed("it has {} specialization constants, and {} bytes of values", constants.size(),
                  values.size());
    for (size_t i = 0; i < constants.size(); ++i) {
        std::memcpy(&constants[i].id, &ids[i * sizeof(uint32_t)], sizeof(uint32_t));
        constants[i].value = &values[i * sizeof(uint64_t)];
    }
    return {prepareSpirv(spirv, constants), std::string(flags.substr(0, flags.find('\0')))};
}

} // namespace

bool isForIntelGpus(std::string_view binary) {
    return Elf::isOne(binary) || isArchive(binary);
}

bool isPackage(std::string_view binary) {
    return std::ranges::count(membersOf(binary), "modules.pkg.yml", &ArchiveMember::name) != 0;
}

std::vector<NativeBinary::Module> modulesIn(std::string_view binary) {
    std::vector<NativeBinary::Module> modules;
    if (!isForIntelGpus(binary)) {
        for (NativeBinary::Module &module : decodeNativeBinary(binary).modules)
            modules.push_back({prepareSpirv(module.spirv, {}), std::move(module.flags)});
        return modules;
    }
    if (binary.size() > maxZebinBytes)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the binary has {} bytes; the limit is {}", binary.size(),
             maxZebinBytes);
    if (!isPackage(binary))
        return {moduleIn(binary)};
    for (const ArchiveMember &member : membersOf(binary))
        if (isForIntelGpus(member.bytes))
            modules.push_back(moduleIn(member.bytes));
    if (modules.empty())
        malformed("the package holds no module");
    return modules;
}

void refuseDuplicates(std::span<const NativeBinary::Module> sources) {
    std::map<std::string, size_t> definers;
    for (size_t index = 0; index < sources.size(); ++index) {
        for (const std::string &name : outlineSpirv(sources[index].spirv).exports) {
            // The translator adds these in place of LLVM's intrinsics.
            if (name.starts_with("spirv.") || name.starts_with("llvm_"))
                continue;
            if (const size_t first = definers.emplace(name, index).first->second; first != index)
                fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
                     "error: sources {} and {} both define {}; remove one definition, or make it static",
                     first, index, quote(name));
        }
    }
}

} // namespace nadir::compiler
