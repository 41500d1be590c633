// From what the application gives to one zebin for this GPU.
#include "devices/intel/kernels/program.h"

#include "compiler/native_binary.h"
#include "compiler/ocloc.h"
#include "compiler/spirv.h"
#include "devices/intel/kernels/linked_program.h"

namespace nadir::intel {
namespace kernels {
namespace {

using Sources = std::vector<compiler::NativeBinary::Module>;

/// A zebin, an archive or a package of them, or a binary of the host device.
class NativeInput {
public:
    explicit NativeInput(std::string_view file) : file_(file) {
        if (file.size() > compiler::maxZebinBytes)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "the binary has {} bytes; the limit is {}", file.size(),
                 compiler::maxZebinBytes);
        if (isForHost() || compiler::isPackage(file))
            return;
        for (const auto &[name, member] : compiler::membersOf(file))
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

    Sources sources() const { return compiler::modulesIn(file_); }

private:
    bool isForHost() const { return file_.starts_with("NADIRBIN"); }

    std::string_view file_;
    std::vector<std::pair<std::string_view, Elf>> members_;
};

backend::Translation translateFor(const Facts &facts, const Settings &settings,
                                  const backend::ProgramInput &input,
                                  std::span<const backend::Header> headers) {
    const compiler::BuildFlags flags(text("{} {}", input.flags, settings.buildFlags));
    const compiler::Source source =
        compiler::Source::make(input.bytes, flags, headers, {}, facts.core().hasSampler);
    const compiler::CompiledSource compiled =
        compiler::Ocloc(settings).compileSource(dotted(facts.ipVersion), source);
    return {compiler::prepareSpirv(compiled.code, {}), compiled.log};
}

class Builder {
public:
    Builder(const Hardware &hardware, OwnMemory &memory, const Settings &settings)
        : facts_(factsOf(hardware)), memory_(memory), settings_(settings) {}

    /// From SPIR-V or OpenCL C.
    std::shared_ptr<LinkedProgram> fromSource(const backend::ProgramSource &given) const {
        Sources sources;
        std::string log;
        for (const backend::ProgramInput &input : given.inputs) {
            if (given.format == ZE_MODULE_FORMAT_IL_SPIRV) {
                sources.push_back(
                    {compiler::prepareSpirv(input.bytes, input.constants), std::string(input.flags)});
                continue;
            }
            backend::Translation translation = translateFor(facts_, settings_, input, given.headers);
            log += translation.log;
            sources.push_back({std::move(translation.spirv), std::string(input.flags)});
        }
        try {
            return compile(sources, log);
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
        if (binaries.size() == 1 && !compiler::isPackage(inputs[0].bytes)) {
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
        const auto image = std::make_shared<Image>(std::move(zebin), facts_, memory_);
        return std::make_shared<LinkedProgram>(std::vector{image}, log + image->zebin().info.warnings);
    }

    const Facts &facts_;
    OwnMemory &memory_;
    const Settings &settings_;
};

} // namespace
} // namespace kernels

std::shared_ptr<const backend::Program> buildProgram(const Hardware &hardware, OwnMemory &memory,
                                                     const Settings &settings,
                                                     const backend::ProgramSource &source) {
    const kernels::Builder builder(hardware, memory, settings);
    return source.format == ZE_MODULE_FORMAT_NATIVE ? builder.fromNative(source.inputs)
                                                    : builder.fromSource(source);
}

backend::Translation translateSource(const Hardware &hardware, const Settings &settings,
                                     const backend::ProgramInput &input,
                                     std::span<const backend::Header> headers) {
    return kernels::translateFor(kernels::factsOf(hardware), settings, input, headers);
}

} // namespace nadir::intel
