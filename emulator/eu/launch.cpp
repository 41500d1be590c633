#include "eu/launch.h"

#include "eu/bits.h"
#include "eu/instruction.h"

#include <algorithm>

namespace nadir::emulator::eu {

Launch::Launch(std::span<const std::uint32_t> command, const Pipeline &state)
    : pipeline(state), registerSize(registerBytes(state.generation)) {
    if (isMedia())
        readMediaWalker(command);
    else
        readComputeWalker(command);
}

void Launch::readLocalMemory(std::uint32_t code) {
    constexpr std::array<std::uint32_t, 12> kibibytes{0, 1, 2, 4, 8, 16, 32, 64, 24, 48, 96, 128};
    if (code >= (pipeline.generation <= Generation::xeHpg ? 8 : kibibytes.size()))
        refuse("this GPU has no shared local memory size {}", code);
    localMemoryBytes = 1024 * kibibytes[code];
}

void Launch::readMediaWalker(std::span<const std::uint32_t> command) {
    constexpr std::size_t length = 15;
    if (command.size() != length)
        refuse("GPGPU_WALKER has {} words, not {}", command.size(), length);
    std::ranges::copy(command, words.begin());
    descriptor = pipeline.mediaDescriptor;

    registerCount = 128;
    indirectLength = field(words[2], 16, 0);
    indirectStart = words[3];
    simd = 8U << field(words[4], 31, 30);
    executionMask = words[13];
    firstGroup = {words[5], words[8], words[11]};
    endGroup = bit(words[0], 10) ? pipeline.indirectGroups : Triple{words[7], words[10], words[12]};

    kernelStart = descriptor[0];
    bindingTable = field(descriptor[4], 15, 5) << 5;
    perThreadBytes = registerSize * field(descriptor[5], 31, 16);
    threads = field(descriptor[6], 9, 0);
    readLocalMemory(field(descriptor[6], 20, 16));
    barriers = field(descriptor[6], 21, 21);
    roundingMode = field(descriptor[6], 23, 22);
    crossThreadBytes = registerSize * field(descriptor[7], 7, 0);

    const auto &frontEnd = pipeline.frontEnd;
    scratchStart = (std::uint64_t{field(frontEnd[2], 15, 0)} << 32) | (frontEnd[1] & ~lowBits(10));
    scratchBytes = scratchStart != 0 ? 1024U << field(frontEnd[1], 3, 0) : 0;
}

void Launch::readComputeWalker(std::span<const std::uint32_t> command) {
    const std::size_t descriptorStart = pipeline.generation >= Generation::xe2 ? 19 : 18;
    constexpr std::size_t postSyncWords = 5;
    const std::size_t length = descriptorStart + descriptor.size() + postSyncWords + inlineData.size();
    if (command.size() != length)
        refuse("COMPUTE_WALKER has {} words, not {}", command.size(), length);
    std::ranges::copy(command.first(words.size()), words.begin());
    std::ranges::copy(command.subspan(descriptorStart, descriptor.size()), descriptor.begin());
    std::ranges::copy(command.last(inlineData.size()), inlineData.begin());

    const bool registersVary = pipeline.generation >= Generation::xe3 && bit(pipeline.computeMode, 10);
    registerCount = registersVary                   ? 32 * (field(descriptor[2], 30, 26) + 1)
                    : bit(pipeline.computeMode, 15) ? 256
                                                    : 128;
    indirectLength = field(words[2], 16, 0);
    indirectStart = words[3];
    walkOrder = field(words[4], 24, 22);
    emitsInlineData = bit(words[4], 25);
    emittedLocalIds = field(words[4], 28, 26);
    generatesLocalIds = bit(words[4], 29);
    simd = 8U << field(words[4], 31, 30);
    executionMask = words[5];
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
        localSize[dimension] = field(words[6] >> (10 * dimension), 9, 0) + 1;
        endGroup[dimension] = bit(words[0], 10) ? pipeline.indirectGroups[dimension] : words[7 + dimension];
        firstGroup[dimension] = words[10 + dimension];
    }
    if (const std::uint32_t partitioned = field(words[2], 31, 30); partitioned != 0) {
        const std::uint64_t partition = bit(words[0], 9) ? pipeline.partition : words[13], size = words[14];
        std::uint32_t &first = firstGroup[partitioned - 1], &end = endGroup[partitioned - 1];
        first = std::min<std::uint64_t>(first + partition * size, end);
        end = std::min<std::uint64_t>(first + size, end);
    }

    constexpr std::array<std::uint32_t, 8> barrierCounts{0, 1, 2, 4, 8, 16, 24, 32};
    kernelStart = descriptor[0];
    bindingTable = field(descriptor[4], 20, 5) << 5;
    threads = field(descriptor[5], 9, 0);
    readLocalMemory(field(descriptor[5], 20, 16));
    roundingMode = field(descriptor[5], 23, 22);
    barriers = barrierCounts[field(descriptor[5], 30, 28)];
}

Launch::Triple Launch::walkedDimensions() const {
    constexpr std::array<Triple, 6> orders{
        {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0}}};
    if (walkOrder >= orders.size())
        refuse("COMPUTE_WALKER: there is no walk order {}", walkOrder);
    return orders[walkOrder];
}

void Launch::check() const {
    const char *name = isMedia() ? "GPGPU_WALKER" : "COMPUTE_WALKER";
    if (simd > 32 || (simd == 8 && pipeline.generation > Generation::xeHpg))
        refuse("{}: this GPU has no SIMD{}", name, simd);
    if ((executionMask & lowBits(simd)) == 0)
        refuse("{}: the execution mask {:#x} enables no channel", name, executionMask);
    if (registerCount == 224 || registerCount > 256)
        refuse("{}: a thread cannot have {} registers", name, registerCount);
    if (threads == 0 || threads > threadsPerSubSlice())
        refuse("{}: a group has {} threads, and a sub-slice holds 1 to {} with {} registers each", name,
               threads, threadsPerSubSlice(), registerCount);
    if (kernelStart % 64 != 0 || descriptor[1] != 0)
        refuse("{}: the kernel start pointer {:#x} is not a 32-bit multiple of 64", name,
               (std::uint64_t{descriptor[1]} << 32) | kernelStart);
    if (indirectStart % 64 != 0)
        refuse("{}: the indirect data at {:#x} is not aligned to 64 bytes", name, indirectStart);
    if (const unsigned bits = isMedia() ? 16 : 21; descriptor[4] >> bits != 0)
        refuse("{}: the binding table pointer {:#x} has more than {} bits", name, descriptor[4] & ~31U, bits);
    if (bit(descriptor[2], 16) || bit(descriptor[2], 18))
        refuse("{}: alternate floats and single program flow are not emulated", name);
    if (isMedia())
        checkMediaWalker();
    else
        checkComputeWalker();
}

void Launch::checkMediaWalker() const {
    constexpr std::uint32_t mostScratchBytes = 2 << 20;
    if (field(words[4], 21, 8) != 0 || (words[14] & lowBits(simd)) != lowBits(simd))
        refuse("GPGPU_WALKER: groups with several rows of threads are not emulated");
    if (const std::uint32_t width = field(words[4], 5, 0) + 1; width != threads)
        refuse("GPGPU_WALKER: it walks {} threads, and its interface descriptor has {}", width, threads);
    if (field(pipeline.frontEnd[3], 15, 8) == 0)
        refuse("GPGPU_WALKER: MEDIA_VFE_STATE gives it no URB entry");
    if (const std::uint32_t entryBytes = registerSize * field(pipeline.frontEnd[5], 31, 16);
        indirectLength > entryBytes)
        refuse("GPGPU_WALKER: {} bytes of indirect data do not fit in a URB entry of {}", indirectLength,
               entryBytes);
    if (field(pipeline.frontEnd[5], 15, 0) != 0 || field(descriptor[5], 15, 0) != 0)
        refuse("GPGPU_WALKER: payloads in the CURBE are not emulated");
    if (crossThreadBytes != 0 && perThreadBytes == 0)
        refuse("GPGPU_WALKER: cross-thread data needs at least one register of per-thread data");
    if (indirectLength % registerSize != 0 || indirectLength < crossThreadBytes)
        refuse("GPGPU_WALKER: {} bytes of indirect data are not whole registers with {} for all threads",
               indirectLength, crossThreadBytes);
    checkRegisters(registerSize + perThreadBytes + crossThreadBytes);
    if (scratchBytes > mostScratchBytes)
        refuse("GPGPU_WALKER: a thread cannot have {} bytes of scratch space", scratchBytes);
}

void Launch::checkComputeWalker() const {
    if (pipeline.frontEnd[0] == 0)
        refuse("COMPUTE_WALKER comes before any CFE_STATE");
    if (field(pipeline.frontEnd[3], 31, 16) == 0)
        refuse("COMPUTE_WALKER: CFE_STATE allows no threads");
    if (const std::uint32_t messageSimd = 8U << field(words[4], 18, 17); messageSimd != simd)
        refuse("COMPUTE_WALKER: messages are SIMD{}, but threads SIMD{}", messageSimd, simd);
    if (pipeline.generation == Generation::xeHpg && barriers > 1)
        refuse("COMPUTE_WALKER: {} barriers, where Xe-HPG has one", barriers);
    if (bit(descriptor[5], 31))
        refuse("COMPUTE_WALKER: BTD mode is not emulated");
    const bool partitioned = field(words[2], 31, 30) != 0;
    if (partitioned ? words[14] == 0 : bit(words[0], 9))
        refuse("COMPUTE_WALKER: partitioning needs a partition type and size");
    if (emittedLocalIds != 0 && !std::has_single_bit(emittedLocalIds + 1))
        refuse("COMPUTE_WALKER: the local ids to emit are X, XY or XYZ, not {:#b}", emittedLocalIds);
    if (generatesLocalIds)
        checkLocalIds();
}

void Launch::checkLocalIds() const {
    if (field(words[4], 21, 19) != 0)
        refuse("COMPUTE_WALKER: tiled local ids are not emulated");
    const Triple order = walkedDimensions();
    if (!std::has_single_bit(localSize[order[0]]) || !std::has_single_bit(localSize[order[1]]))
        refuse("COMPUTE_WALKER: walk order {} cannot generate the ids of {}x{}x{}: all but its last "
               "dimension must "
               "be powers of two",
               walkOrder, localSize[0], localSize[1], localSize[2]);
    const std::uint32_t items = localSize[0] * localSize[1] * localSize[2];
    if (items > 1024 || threads != (items + simd - 1) / simd)
        refuse("COMPUTE_WALKER: {} threads of SIMD{} do not suit a group of {} items", threads, simd, items);
    if ((executionMask & lowBits(simd)) != lowBits(items - (threads - 1) * simd))
        refuse("COMPUTE_WALKER: the execution mask {:#x} does not suit {} items at SIMD{}", executionMask,
               items, simd);
}

void Launch::refuseRegisters(std::uint32_t end) const {
    refuse("it reaches r{}, and a thread has {} registers", (end - 1) / registerSize, registerCount);
}

} // namespace nadir::emulator::eu
