#include "devices/host/program.h"

#include "devices/host/imports.h"

#include <algorithm>
#include <cstring>

namespace nadir::host {

Program::Program(compiler::HostImage image) : memory_(image.totalBytes) {
    std::memcpy(memory_.data(), image.contents.data(), image.contents.size());
    for (const compiler::HostRelocation &relocation : image.relocations) {
        uintptr_t value = 0;
        std::memcpy(&value, memory_.data() + relocation.offset, sizeof value);
        value += reinterpret_cast<uintptr_t>(relocation.import.empty() ? memory_.data()
                                                                       : findImport(relocation.import));
        std::memcpy(memory_.data() + relocation.offset, &value, sizeof value);
    }
    memory_.makeExecutable(image.executableBytes);
    for (compiler::HostKernel &kernel : image.kernels) {
        kernels_.push_back(std::move(kernel.info));
        variants_.push_back(std::move(kernel.variants));
    }
}

Program::Plan Program::plan(const backend::Launch &launch) {
    const auto &program = static_cast<const Program &>(*launch.program);
    const auto &variants = program.variants_[launch.kernel];
    const auto [x, y, z] = launch.groupSize;
    const compiler::HostVariant &variant =
        *std::find_if(variants.begin(), variants.end() - 1, [&](const auto &candidate) {
            return !candidate.wholeRows || launch.groupSize[0] % candidate.lanes == 0;
        });

    constexpr size_t alignment = compiler::hostScratchAlignment;
    const size_t framesOffset = (launch.localBytes + alignment - 1) / alignment * alignment;
    const size_t frames = variant.framePerSubGroup ? (x * y * z + variant.lanes - 1) / variant.lanes : 1;
    return {reinterpret_cast<compiler::HostEntry>(program.memory_.data() + variant.entry), framesOffset,
            framesOffset + frames * variant.frameBytes};
}

std::shared_ptr<const backend::Program> buildProgram(const compiler::Client &client,
                                                     const compiler::HostIsa &isa,
                                                     const backend::ProgramSource &source) {
    return std::make_shared<Program>(compiler::decodeHostImage(client.compile(isa.name, source)));
}

} // namespace nadir::host
