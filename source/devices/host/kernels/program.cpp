#include "devices/host/kernels/program.h"

#include "base/error.h"
#include "compiler/linking.h"
#include "devices/host/kernels/kernel_forms.h"

#include <algorithm>
#include <deque>

namespace nadir::host {
namespace {

using backend::LinkPart;
using backend::Symbol;
using compiler::HostRelocation;

/// A module's variables in memory, and its kernels.
class Program final : public backend::Program {
public:
    /// `parts` are the programs whose variables the code uses, if it was made by linking them.
    Program(const compiler::Client &client, const compiler::HostIsa &isa, CodeMap &code,
            compiler::Build build, std::span<const LinkPart> parts = {})
        : client_(client),
          isa_(isa),
          code_(code),
          build_(std::move(build)),
          module_(compiler::decodeHostModule(build_.binary.code)),
          parts_(programsOf(parts)),
          data_(module_.image, [this](const HostRelocation &relocation) { return addressFor(relocation); }) {
        for (Symbol &symbol : module_.program.symbols)
            if (symbol.kind == Symbol::Kind::Variable)
                symbol.address += data_.start();
        for (size_t kernel = 0; kernel < module_.kernels.size(); ++kernel)
            kernels_.emplace_back(module_.program.kernels[kernel], module_.kernels[kernel]);
    }

    const backend::ProgramInfo &info() const override { return module_.program; }
    std::string_view log() const override { return build_.log; }
    std::string nativeBinary() const override { return compiler::encode(build_.binary); }

    std::shared_ptr<const backend::Program> link(std::span<const LinkPart> parts) const override {
        const compiler::Request request =
            compiler::requestLinking(parts, build_.options, [](const backend::Program &part) -> auto & {
                return static_cast<const Program &>(part).build_.binary;
            });
        compiler::Build linked{.binary = {.code = client_.compile(isa_.name, request)},
                               .options = build_.options};
        auto result = std::make_shared<Program>(client_, isa_, code_, std::move(linked), parts);
        completeInitializers(parts.front());
        return result;
    }

    const void *prepare(const backend::Launch &launch) const override {
        return &kernels_[launch.kernel].formFor(launch, [&](const compiler::HostShape &shape) {
            const compiler::HostKernelRequest request{module_.program.kernels[launch.kernel],
                                                      module_.kernels[launch.kernel], shape, build_.options};
            return std::make_unique<KernelForm>(
                shape, compiler::decodeHostCode(client_.compileKernel(isa_.name, compiler::encode(request))),
                code_, [this](const HostRelocation &relocation) { return addressFor(relocation); });
        });
    }

    uint32_t spillBytes(uint32_t kernel) const override { return kernels_[kernel].spillBytes(); }

    std::optional<backend::CodeLocation> locate(uint64_t address) const override {
        for (const KernelForms &kernel : kernels_)
            if (const auto location = kernel.locate(address))
                return location;
        return std::nullopt;
    }

private:
    using Programs = std::vector<std::shared_ptr<const Program>>;

    static Programs programsOf(std::span<const LinkPart> parts) {
        Programs programs;
        for (const LinkPart &part : parts)
            programs.push_back(std::static_pointer_cast<const Program>(part.program));
        return programs;
    }

    uint64_t addressFor(const HostRelocation &relocation) const {
        if (relocation.target == HostRelocation::Target::Table)
            return data_.wordAt(module_.table + sizeof(uint64_t) * relocation.part);
        const Program &owner = *parts_.at(relocation.part);
        return owner.data_.start() + owner.module_.variables.at(relocation.name);
    }

    /// Stores the addresses of imported variables with which this program's own variables start.
    void completeInitializers(const LinkPart &self) const {
        for (const HostRelocation &relocation : module_.image.relocations) {
            if (relocation.target != HostRelocation::Target::Import)
                continue;
            const auto &symbols = self.exporters.at(relocation.name)->info().symbols;
            data_.relocate(relocation, std::ranges::find(symbols, relocation.name, &Symbol::name)->address);
        }
    }

    const compiler::Client &client_;
    const compiler::HostIsa &isa_;
    CodeMap &code_;
    const compiler::Build build_;
    compiler::HostModule module_;
    const Programs parts_;
    const LoadedImage data_;
    mutable std::deque<KernelForms> kernels_;
};

} // namespace

std::shared_ptr<const backend::Program> buildProgram(const compiler::Client &client,
                                                     const compiler::HostIsa &isa, CodeMap &code,
                                                     const backend::ProgramSource &source) {
    return std::make_shared<Program>(client, isa, code, client.build(isa.name, source));
}

} // namespace nadir::host
