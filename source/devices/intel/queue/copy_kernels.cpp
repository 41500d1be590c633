#include "devices/intel/queue/copy_kernels.h"

#include "devices/intel/commands/batch.h"
#include "devices/intel/kernels/program.h"

#include <bit>
#include <cstring>

// An archive with a binary for each GPU.
asm(".pushsection .rodata\n"
    ".balign 16\n"
    "copyKernelsStart:\n"
    ".incbin \"" NADIR_COPY_KERNELS "\"\n"
    "copyKernelsEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char copyKernelsStart[], copyKernelsEnd[];

namespace nadir::intel {
namespace {

constexpr uint32_t bytesOfItem = 16;

std::shared_ptr<const backend::Program> loadCopyKernels(const Hardware &hardware, OwnMemory &memory,
                                                        const Settings &settings) {
    const backend::ProgramInput input{{copyKernelsStart, copyKernelsEnd}};
    return buildProgram(hardware, memory, settings, {ZE_MODULE_FORMAT_NATIVE, {&input, 1}});
}

uint32_t indexOfKernel(const backend::Program &program, std::string_view name) {
    const auto &kernels = program.info().kernels;
    return static_cast<uint32_t>(std::ranges::find(kernels, name, &backend::KernelInfo::name) -
                                 kernels.begin());
}

} // namespace

CopyKernels::CopyKernels(const Hardware &hardware, OwnMemory &memory, const Settings &settings)
    : program_(loadCopyKernels(hardware, memory, settings)),
      copy_(indexOfKernel(*program_, "copy")),
      copyAligned_(indexOfKernel(*program_, "copyAligned")),
      fill_(indexOfKernel(*program_, "fill")) {}

backend::Launch CopyKernels::launchFor(const Transfer &transfer) const {
    const bool isAligned =
        transfer.height == 1 && transfer.depth == 1 &&
        (addressOf(transfer.to) | addressOf(transfer.from) | transfer.width) % bytesOfItem == 0;
    const uint32_t copy = isAligned ? copyAligned_ : copy_;
    const uint32_t kernel = transfer.from != nullptr ? copy : fill_;
    const backend::KernelInfo &info = program_->info().kernels[kernel];
    const uint64_t skew = addressOf(transfer.to) % bytesOfItem;
    // Each row may have another skew.
    const uint64_t items = partsFor(
        transfer.width + (transfer.height == 1 && transfer.depth == 1 ? skew : bytesOfItem - 1), bytesOfItem);
    const auto groupSize = static_cast<uint32_t>(std::clamp<uint64_t>(std::bit_ceil(items), 32, 256));
    backend::Launch launch{.program = program_,
                           .kernel = kernel,
                           .groupSize = {groupSize, 1, 1},
                           .groupCount = {low(partsFor(items, groupSize)), transfer.height, transfer.depth},
                           .arguments = std::vector<std::byte>(info.argumentBytes)};
    auto parameter = info.parameters.begin();
    const auto pass = [&](const auto &...values) {
        (std::memcpy(&launch.arguments[parameter++->offset], &values, sizeof values), ...);
    };
    if (kernel == copyAligned_) {
        pass(addressOf(transfer.to), addressOf(transfer.from), items);
        return launch;
    }
    if (kernel == copy_) {
        pass(addressOf(transfer.to), addressOf(transfer.from), transfer.width, transfer.toPitch.row,
             transfer.toPitch.slice, transfer.fromPitch.row, transfer.fromPitch.slice);
        return launch;
    }
    pass(addressOf(transfer.to), transfer.width);
    for (uint64_t at = 0; at < mostPatternBytes;) {
        std::array<std::byte, bytesOfItem> bytes{};
        for (std::byte &byte : bytes)
            byte = transfer.pattern[(at++ - skew) & (transfer.pattern.size() - 1)];
        pass(bytes);
    }
    return launch;
}

} // namespace nadir::intel
