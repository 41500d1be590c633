#include "devices/host/program.h"

#include "base/error.h"
#include "devices/host/imports.h"
#include "os_interface/memory.h"

#include <algorithm>
#include <cstring>

namespace nadir::host {
namespace {

using backend::LinkPart;
using backend::Symbol;
using compiler::HostRelocation;

/// The compiler's image, in executable memory.
class Program final : public backend::Program {
public:
    /// `parts` are the programs whose variables the code uses, if it was made by linking them.
    Program(const compiler::Client &client, const compiler::HostIsa &isa, CodeMap &code,
            compiler::Build build, std::span<const LinkPart> parts = {})
        : client_(client),
          isa_(isa),
          code_(code),
          build_(std::move(build)),
          image_(compiler::decodeHostImage(build_.binary.code)),
          memory_(image_.totalBytes),
          mapped_(code.add(start(), image_.executableBytes)) {
        for (const LinkPart &part : parts)
            parts_.push_back(std::static_pointer_cast<const Program>(part.program));
        std::memcpy(memory_.data(), image_.contents.data(), image_.contents.size());
        image_.contents = std::string();
        for (const HostRelocation &relocation : image_.relocations)
            if (relocation.target != HostRelocation::Target::Import)
                relocate(relocation, addressFor(relocation));
        memory_.makeExecutable(image_.executableBytes);
        for (Symbol &symbol : image_.program.symbols)
            if (symbol.kind == Symbol::Kind::Variable)
                symbol.address += start();
    }

    const backend::ProgramInfo &info() const override { return image_.program; }
    std::string_view log() const override { return build_.log; }
    std::string nativeBinary() const override { return compiler::encode(build_.binary); }

    std::shared_ptr<const backend::Program> link(std::span<const LinkPart> parts) const override {
        std::map<const backend::Program *, uint32_t> positions;
        for (const LinkPart &part : parts)
            positions.emplace(part.program.get(), positions.size());
        compiler::Request request{.options = build_.options, .linking = true};
        for (const LinkPart &part : parts) {
            auto &requested = request.parts.emplace_back();
            for (const auto &module : static_cast<const Program &>(*part.program).build_.binary.modules)
                requested.spirv.push_back(module.spirv);
            for (const auto &[name, exporter] : part.exporters)
                requested.exporters[name] = positions.at(exporter);
        }
        compiler::Build linked{.binary = {.code = client_.compile(isa_.name, request)}};
        auto result = std::make_shared<Program>(client_, isa_, code_, std::move(linked), parts);
        completeInitializers(parts.front());
        return result;
    }

    std::optional<backend::CodeLocation> locate(uint64_t address) const override {
        const uint64_t offset = address - start();
        for (size_t kernel = 0; kernel < image_.variants.size(); ++kernel) {
            const auto &variants = image_.variants[kernel];
            const auto variant = std::ranges::find_if(variants, [&](const auto &candidate) {
                return offset - candidate.entry < candidate.codeBytes;
            });
            if (variant == variants.end())
                continue;
            backend::CodeLocation location{image_.program.kernels[kernel].name.c_str(),
                                           offset - variants.front().entry};
            const auto next = std::ranges::upper_bound(image_.lines, offset, {}, &compiler::HostLine::offset);
            if (next != image_.lines.begin() && next[-1].offset >= variant->entry) {
                location.file = image_.files[next[-1].file].c_str();
                location.line = next[-1].line;
            }
            return location;
        }
        return std::nullopt;
    }

    LaunchPlan plan(const backend::Launch &launch) const {
        const auto &variants = image_.variants[launch.kernel];
        const auto [x, y, z] = launch.groupSize;
        const compiler::HostVariant &variant =
            *std::find_if(variants.begin(), variants.end() - 1, [&](const auto &candidate) {
                return !candidate.wholeRows || launch.groupSize[0] % candidate.lanes == 0;
            });

        constexpr size_t alignment = compiler::hostScratchAlignment;
        const size_t framesOffset = (launch.localBytes + alignment - 1) / alignment * alignment;
        const size_t frames = variant.framePerSubGroup ? (x * y * z + variant.lanes - 1) / variant.lanes : 1;
        return {reinterpret_cast<compiler::HostEntry>(memory_.data() + variant.entry), framesOffset,
                framesOffset + frames * variant.frameBytes};
    }

private:
    uint64_t start() const { return reinterpret_cast<uintptr_t>(memory_.data()); }

    void relocate(const HostRelocation &relocation, uint64_t address) const {
        address += relocation.addend;
        std::memcpy(memory_.data() + relocation.offset, &address, sizeof address);
    }

    uint64_t addressFor(const HostRelocation &relocation) const {
        if (relocation.target == HostRelocation::Target::Image)
            return start();
        if (relocation.target == HostRelocation::Target::Function)
            return reinterpret_cast<uintptr_t>(findImport(relocation.name));
        const Program &owner = *parts_.at(relocation.part);
        return owner.start() + owner.image_.variables.at(relocation.name);
    }

    /// Stores the addresses of imported variables with which this program's own variables start.
    void completeInitializers(const LinkPart &self) const {
        for (const HostRelocation &relocation : image_.relocations) {
            if (relocation.target != HostRelocation::Target::Import)
                continue;
            const auto &symbols = self.exporters.at(relocation.name)->info().symbols;
            relocate(relocation, std::ranges::find(symbols, relocation.name, &Symbol::name)->address);
        }
    }

    const compiler::Client &client_;
    const compiler::HostIsa &isa_;
    CodeMap &code_;
    const compiler::Build build_;
    compiler::HostImage image_;
    os::Pages memory_;
    const std::shared_ptr<void> mapped_;
    std::vector<std::shared_ptr<const Program>> parts_;
};

} // namespace

std::shared_ptr<const backend::Program> buildProgram(const compiler::Client &client,
                                                     const compiler::HostIsa &isa, CodeMap &code,
                                                     const backend::ProgramSource &source) {
    return std::make_shared<Program>(client, isa, code, client.build(isa.name, source));
}

LaunchPlan planLaunch(const backend::Launch &launch) {
    return static_cast<const Program &>(*launch.program).plan(launch);
}

} // namespace nadir::host
