#include "compiler/stored_modules.h"

#include "compiler/elf.h"
#include "compiler/spirv.h"

#include <algorithm>
#include <cstring>

namespace nadir::compiler {
namespace {

constexpr uint32_t spirvSectionType = 0xff000009;

/// A zebin has one name for each part, and the member of an archive that holds its shared SPIR-V another.
std::string_view partOf(const Elf &elf, std::string_view inZebin, std::string_view inSharedMember) {
    const std::string_view found = elf.contentsOf(inZebin);
    return found.empty() ? elf.contentsOf(inSharedMember) : found;
}

std::optional<NativeBinary::Module> moduleIn(const Elf &elf) {
    const auto spirv = std::ranges::find(elf.sections(), spirvSectionType, &Elf::Section::type);
    if (spirv == elf.sections().end() || spirv->bytes.empty())
        return std::nullopt;
    const std::string_view ids = partOf(elf, ".misc.specConstantsIds", "SPIRV Specialization Constants Ids");
    const std::string_view values =
        partOf(elf, ".misc.specConstantsValues", "SPIRV Specialization Constants Values");
    std::vector<backend::SpecializationConstant> constants(ids.size() / sizeof(uint32_t));
    if (values.size() != constants.size() * sizeof(uint64_t))
        malformed("it has {} specialization constants, and {} bytes of values", constants.size(),
                  values.size());
    for (size_t i = 0; i < constants.size(); ++i) {
        std::memcpy(&constants[i].id, &ids[i * sizeof(uint32_t)], sizeof(uint32_t));
        constants[i].value = &values[i * sizeof(uint64_t)];
    }
    const std::string_view flags = partOf(elf, ".misc.buildOptions", "BuildOptions");
    return {{prepareSpirv(spirv->bytes, constants), std::string(flags.substr(0, flags.find('\0')))}};
}

/// Of a zebin, or of an archive that has one for each of several GPUs.
NativeBinary::Module moduleInAnyMember(std::string_view binary) {
    for (const ArchiveMember &member : membersOf(binary))
        if (Elf::isOne(member.bytes) || member.bytes.size() == binary.size())
            if (auto found = moduleIn(Elf(member.bytes)))
                return std::move(*found);
    fail(
        ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
        "it holds no SPIR-V. Compile it without ocloc's -exclude_ir; for SYCL, add spir64 to -fsycl-targets");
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
        return {moduleInAnyMember(binary)};
    for (const ArchiveMember &member : membersOf(binary))
        if (isForIntelGpus(member.bytes))
            modules.push_back(moduleInAnyMember(member.bytes));
    if (modules.empty())
        malformed("the package holds no module");
    return modules;
}

} // namespace nadir::compiler
