// From what the application gives to one zebin for this GPU.
#include "devices/intel/kernels/program.h"

#include "compiler/native_binary.h"
#include "compiler/ocloc.h"
#include "compiler/spirv.h"
#include "devices/intel/kernels/linked_program.h"

#include <cstring>

namespace nadir::intel {
namespace kernels {
namespace {

using Sources = std::vector<compiler::NativeBinary::Module>;

/// The SPIR-V that a zebin was compiled from, if it has kept it.
Sources sourcesIn(const Elf &elf) {
    constexpr uint32_t spirvType = 0xff000009;
    const auto spirv = std::ranges::find(elf.sections(), spirvType, &Elf::Section::type);
    if (spirv == elf.sections().end() || spirv->bytes.empty())
        return {};
    const std::string_view ids = elf.contentsOf(".misc.specConstantsIds");
    const std::string_view values = elf.contentsOf(".misc.specConstantsValues");
    std::vector<backend::SpecializationConstant> constants(ids.size() / sizeof(uint32_t));
    if (values.size() != constants.size() * sizeof(uint64_t))
        malformed("it has {} specialization constants, and {} bytes of values", constants.size(),
                  values.size());
    for (size_t i = 0; i < constants.size(); ++i) {
        std::memcpy(&constants[i].id, &ids[i * sizeof(uint32_t)], sizeof(uint32_t));
        constants[i].value = &values[i * sizeof(uint64_t)];
    }
    const std::string_view flags = elf.contentsOf(".misc.buildOptions");
    return {
        {compiler::prepareSpirv(spirv->bytes, constants), std::string(flags.substr(0, flags.find('\0')))}};
}

/// A zebin, an archive of them, or a binary of the host device.
class NativeInput {
public:
    explicit NativeInput(std::string_view file) : file_(file) {
        if (file.size() > compiler::maxZebinBytes)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "the binary has {} bytes; the limit is {}", file.size(),
                 compiler::maxZebinBytes);
        if (isForHost())
            return;
        for (const std::string_view member : membersOf(file))
            if (Elf::isOne(member) || member.size() == file.size())
                members_.emplace_back(member, Elf(member));
    }

    /// The one that was made for this very GPU, or else any that runs on it. Empty if there is none.
    std::string_view zebinFor(const Facts &facts) const {
        std::string_view found;
        for (const auto &[bytes, elf] : members_)
            if (const Target target(elf);
                target.runsOn(facts) && (found.empty() || target.ipVersion == facts.ipVersion))
                found = bytes;
        return found;
    }

    std::string targets() const {
        std::string names = isForHost() ? "the host device" : "";
        for (const auto &[bytes, elf] : members_)
            if (const Target target(elf); target.ipVersion != 0 || members_.size() == 1)
                names += (names.empty() ? "" : " and ") + target.name();
        return names.empty() ? "no GPU that it names" : names;
    }

    Sources sources() const {
        if (isForHost()) {
            Sources modules = compiler::decodeNativeBinary(file_).modules;
            for (auto &module : modules)
                module.spirv = compiler::prepareSpirv(module.spirv, {});
            return modules;
        }
        for (const auto &[bytes, elf] : members_)
            if (Sources found = sourcesIn(elf); !found.empty())
                return found;
        fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "it holds no SPIR-V");
    }

private:
    bool isForHost() const { return file_.starts_with("NADIRBIN"); }

    std::string_view file_;
    std::vector<std::pair<std::string_view, Elf>> members_;
};

class Builder {
public:
    Builder(const Hardware &hardware, OwnMemory &memory, const Settings &settings)
        : facts_(factsOf(hardware)),
          generation_(*hardware.product.generation),
          memory_(memory),
          settings_(settings) {}

    std::shared_ptr<LinkedProgram> fromSpirv(std::span<const backend::ProgramInput> inputs) const {
        Sources sources;
        for (const backend::ProgramInput &input : inputs)
            sources.push_back(
                {compiler::prepareSpirv(input.bytes, input.constants), std::string(input.flags)});
        try {
            return compile(sources, "");
        } catch (const Error &error) {
            const bool isRefusal = error.code() == ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
            throw Error(isRefusal ? ZE_RESULT_ERROR_MODULE_BUILD_FAILURE : error.code(), error.what());
        }
    }

    std::shared_ptr<LinkedProgram> fromNative(std::span<const backend::ProgramInput> inputs) const {
        std::vector<NativeInput> binaries;
        for (const backend::ProgramInput &input : inputs)
            binaries.emplace_back(input.bytes);
        std::string obstacle = "several binaries become one program only through their SPIR-V";
        if (binaries.size() == 1) {
            if (const std::string_view zebin = binaries[0].zebinFor(facts_); !zebin.empty())
                return load(std::string(zebin), "");
            obstacle = text("the binary is for {}, and this GPU is {}", binaries[0].targets(),
                            nameOf(facts_.ipVersion));
        }
        try {
            Sources sources;
            for (const NativeInput &binary : binaries)
                std::ranges::move(binary.sources(), std::back_inserter(sources));
            return compile(sources, text("warning: compiled again, as {}\n", obstacle));
        } catch (const Error &error) {
            if (error.code() != ZE_RESULT_ERROR_MODULE_BUILD_FAILURE &&
                error.code() != ZE_RESULT_ERROR_INVALID_NATIVE_BINARY)
                throw;
            fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "{}; it cannot be compiled again: {}", obstacle,
                 error.what());
        }
    }

private:
    std::shared_ptr<LinkedProgram> compile(const Sources &sources, const std::string &log) const {
        compiler::Ocloc::Result result = compiler::Ocloc(settings_).compile(
            dotted(facts_.ipVersion), sources, [](std::string_view zebin) { (void)Elf(zebin); });
        return load(std::move(result.zebin), log + result.warnings);
    }

    std::shared_ptr<LinkedProgram> load(std::string zebin, const std::string &log) const {
        const auto image = std::make_shared<Image>(std::move(zebin), facts_, generation_, memory_);
        return std::make_shared<LinkedProgram>(std::vector{image}, log + image->zebin().info.warnings);
    }

    const Facts &facts_;
    const Generation &generation_;
    OwnMemory &memory_;
    const Settings &settings_;
};

} // namespace
} // namespace kernels

std::shared_ptr<const backend::Program> buildProgram(const Hardware &hardware, OwnMemory &memory,
                                                     const Settings &settings,
                                                     const backend::ProgramSource &source) {
    const kernels::Builder builder(hardware, memory, settings);
    return source.format == ZE_MODULE_FORMAT_IL_SPIRV ? builder.fromSpirv(source.inputs)
                                                      : builder.fromNative(source.inputs);
}

} // namespace nadir::intel
