#include "devices/host/kernels/program.h"

#include "base/error.h"
#include "compiler/built_program.h"
#include "devices/host/kernels/debug_elf.h"

#include <algorithm>
#include <deque>
#include <ranges>

namespace nadir::host {
namespace {

using backend::LinkPart;
using backend::Symbol;
using compiler::HostRelocation;
using Caller = compiler::Client::Caller;

/// A module's variables in memory, and its kernels.
class Program final : public compiler::BuiltProgram {
public:
    Program(const compiler::Client &client, const compiler::HostIsa &isa, CodeMap &code,
            compiler::Build built, std::span<const LinkPart> parts = {})
        : BuiltProgram(client, isa.name, std::move(built), parts),
          isa_(isa),
          code_(code),
          module_(compiler::decodeHostModule(build().binary.code)),
          data_(module_.image, [this](const HostRelocation &relocation) { return addressFor(relocation); }) {
        for (Symbol &symbol : module_.program.symbols)
            if (symbol.kind == Symbol::Kind::Variable)
                symbol.address += data_.start();
        for (size_t kernel = 0; kernel < module_.kernels.size(); ++kernel)
            kernels_.emplace_back(module_.program.kernels[kernel], module_.kernels[kernel]);
    }

    const backend::ProgramInfo &info() const override { return module_.program; }

    const void *prepare(const backend::Launch &launch) const override {
        return &kernels_[launch.kernel].formFor(launch, [&](const compiler::HostShape &shape) {
            std::unique_ptr<KernelForm> form = compile(launch.kernel, shape);
            addTuner(launch.kernel, *form);
            return form;
        });
    }

    /// That of its newest plain form.
    backend::KernelCode code(uint32_t kernel) const override {
        if (kernels_[kernel].forms().empty()) // A launch with no counts takes the form for any size.
            prepare({.kernel = kernel, .groupSize = {1, 1, 1}});
        // A tuned one could come between the call for the size and the call for the code.
        return (*std::ranges::find_if(kernels_[kernel].forms() | std::views::reverse,
                                      [](const auto &form) { return !form->shape.tuning; }))
            ->contents();
    }

    std::optional<std::string> debugElf(size_t roomBytes) const override {
        // A tuned form may have come since the application asked for the size.
        std::string whole = debugElfOf(kernels_, true);
        return whole.size() <= roomBytes ? std::move(whole) : debugElfOf(kernels_, false);
    }

    uint32_t spillBytes(uint32_t kernel) const override { return kernels_[kernel].spillBytes(); }

    std::optional<backend::CodeLocation> locate(uint64_t address) const override {
        for (const KernelForms &kernel : kernels_)
            if (const auto location = kernel.locate(address))
                return location;
        return std::nullopt;
    }

private:
    std::unique_ptr<KernelForm> compile(uint32_t kernel, const compiler::HostShape &shape) const {
        const compiler::HostKernelRequest request{module_.program.kernels[kernel], module_.kernels[kernel],
                                                  shape, build().options};
        return std::make_unique<KernelForm>(
            shape,
            compiler::decodeHostCode(client().compileKernel(
                isa_.name, compiler::encode(request), shape.tuning ? Caller::Driver : Caller::Application)),
            code_, [this](const HostRelocation &relocation) { return addressFor(relocation); });
    }

    void addTuner(uint32_t kernel, KernelForm &plain) const {
        const Tuning mode = client().settings().hostTuning;
        if (mode == Tuning::Off || !module_.kernels[kernel].mayBeTuned || plain.shape.groupSize[0] == 0)
            return;
        const auto compileTuned = [this, kernel, &plain](const compiler::HostTuning &tuning) {
            return kernels_[kernel].addTuned([&] {
                compiler::HostShape shape = plain.shape;
                shape.tuning = tuning;
                std::unique_ptr<KernelForm> form = compile(kernel, shape);
                return form->code.framesBytes(shape.groupSize) <= plain.roomForFrames(shape.groupSize)
                           ? std::move(form)
                           : nullptr;
            });
        };
        plain.tuner = std::make_unique<Tuner>(kernels_[kernel].name(), plain,
                                              module_.kernels[kernel].integers, mode, compileTuned);
    }

    std::shared_ptr<const backend::Program> loadLinked(compiler::Build linked,
                                                       std::span<const LinkPart> parts) const override {
        return std::make_shared<Program>(client(), isa_, code_, std::move(linked), parts);
    }

    uint64_t addressFor(const HostRelocation &relocation) const {
        if (relocation.target == HostRelocation::Target::Table)
            return data_.wordAt(module_.table + sizeof(uint64_t) * relocation.part);
        const auto &owner = static_cast<const Program &>(part(relocation.part));
        return owner.data_.start() + owner.module_.variables.at(relocation.name);
    }

    void completeInitializers(const std::function<uint64_t(const std::string &)> &addressOf) const override {
        for (const HostRelocation &relocation : module_.image.relocations)
            if (relocation.target == HostRelocation::Target::Import)
                data_.relocate(relocation, addressOf(relocation.name));
    }

    const compiler::HostIsa &isa_;
    CodeMap &code_;
    compiler::HostModule module_;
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
