#include "devices/intel/kernels/payload.h"

#include "devices/intel/kernels/implicit_block.h"
#include "devices/intel/kernels/texture.h"

#include <cstring>

namespace nadir::intel::kernels {
namespace {

using backend::Extent;

void writeBlock(std::byte *to, const Kernel &kernel, const Implicit &implicit, uint64_t localIds) {
    ImplicitBlock block = ImplicitBlock::emptyFor(kernel);
    block.dimensions = static_cast<uint8_t>(implicit.dimensions);
    block.groupSize = block.enqueuedGroupSize = implicit.groupSize;
    block.groupCount = implicit.groupCount;
    block.localIds = localIds;
    block.printBuffer = implicit.printBuffer;
    block.assertBuffer = implicit.assertBuffer;
    block.syncBuffer = implicit.syncBuffer;
    for (size_t d = 0; d < 3; ++d) {
        block.globalSize[d] = uint64_t{implicit.groupSize[d]} * implicit.groupCount[d];
        block.globalOffset[d] = implicit.globalOffset[d];
    }
    std::memcpy(to, &block, kernel.blockBytes());
}

/// Each thread has a row of 16-bit ids for each dimension. A thread of one lane has its ids side by side.
struct IdLayout {
    IdLayout(const Kernel &kernel, uint32_t dimensionCount, uint32_t registerBytes, uint32_t oneLaneBytes)
        : dimensions(dimensionCount),
          rowIds(kernel.lanes == 1 ? 1 : std::max(kernel.lanes, registerBytes / 2)),
          threadBytes(kernel.lanes == 1 ? oneLaneBytes : 2 * rowIds * dimensionCount) {}

    uint32_t dimensions, rowIds, threadBytes;
};

void writeLocalIds(std::byte *to, const IdLayout &layout, const Kernel &kernel, const Extent &size,
                   uint32_t threads) {
    const auto [inner, middle, outer] = kernel.walkOrder;
    Extent id{};
    std::array<uint16_t, size_t{3} * 32> rows{};
    for (uint32_t thread = 0; thread < threads; ++thread, to += layout.threadBytes) {
        for (uint32_t lane = 0; lane < kernel.lanes; ++lane) {
            for (uint32_t d = 0; d < layout.dimensions; ++d)
                rows[d * layout.rowIds + lane] = static_cast<uint16_t>(id[d]);
            if (++id[inner] != size[inner])
                continue;
            id[inner] = 0;
            if (++id[middle] != size[middle])
                continue;
            id[middle] = 0;
            ++id[outer];
        }
        std::memcpy(to, rows.data(), layout.threadBytes);
    }
}

/// The walker takes ids from the bits of a counter, and only for the dimensions that it is asked for.
bool walkerMakesLocalIds(const Kernel &kernel, const Extent &size) {
    return kernel.lanes != 1 && kernel.prologueBytes != 0 && kernel.prologueBytes % 64 == 0 &&
           kernel.walkOrder == Extent{0, 1, 2} && std::has_single_bit(size[0]) &&
           std::has_single_bit(size[1]) && (kernel.localIds > 1 || size[1] == 1) &&
           (kernel.localIds > 2 || size[2] == 1);
}

void describeLaunch(const backend::Launch &launch, const Image &image, Implicit &implicit) {
    implicit.groupSize = launch.groupSize;
    implicit.groupCount = launch.groupCount;
    implicit.globalOffset = launch.globalOffset;
    for (uint32_t d = 0; d < 3; ++d) {
        implicit.globalSize[d] = launch.groupSize[d] * launch.groupCount[d];
        if (d < launch.leastDimensions || launch.groupSize[d] > 1 || launch.groupCount[d] > 1)
            implicit.dimensions = d + 1;
    }
    implicit.constants = image.addressOf(image.zebin().constants.start);
    implicit.variables = image.addressOf(image.zebin().variables.start);
}

void copyPieces(std::byte *payload, const std::vector<Piece> &pieces, const void *source) {
    for (const Piece &piece : pieces)
        std::memcpy(payload + piece.to, static_cast<const std::byte *>(source) + piece.from, piece.size);
}

template <class Number>
Number numberAt(const std::vector<std::byte> &arguments, uint32_t offset) {
    Number number = 0;
    std::memcpy(&number, &arguments[offset], sizeof number);
    return number;
}

/// As the built-in functions of Intel's compiler number them.
uint32_t factOf(const backend::Sampler &sampler, SamplerFact fact) {
    // By ze_sampler_address_mode_t.
    constexpr std::array<uint32_t, 5> addressModes{0, 3, 2, 1, 4};
    constexpr uint32_t normalized = 8;
    if (fact == SamplerFact::AddressMode)
        return addressModes[sampler.addressMode];
    if (fact == SamplerFact::IsNormalized)
        return sampler.isNormalized ? normalized : 0;
    // The sampler rounds a coordinate just below 0 into the image, so the code moves it further out.
    const bool snaps = sampler.addressMode == ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER &&
                       sampler.filterMode == ZE_SAMPLER_FILTER_MODE_NEAREST;
    return snaps ? UINT32_MAX : 0;
}

backend::Sampler samplerAt(const backend::Launch &launch, uint32_t offset) {
    return backend::Sampler::fromBits(numberAt<uint32_t>(launch.arguments, offset));
}

const Texture &textureAt(const backend::Launch &launch, uint32_t parameter) {
    return Texture::of((*launch.images)[parameter]);
}

void put(std::byte *to, uint32_t word) {
    std::memcpy(to, &word, sizeof word);
}

} // namespace

Batch::State PayloadWriter::take(Batch &batch, size_t size) const {
    if (!facts_.needs(PayloadOwnsItsLines))
        return batch.takeState(size);
    constexpr uint32_t line = 256;
    batch.takeState(roundUp(batch.stateEnd(), line) - batch.stateEnd());
    return batch.takeState(roundUp(size, line));
}

void PayloadWriter::writeSurfaces(Batch &batch, const backend::Launch &launch, std::byte *shared,
                                  Payload &payload) const {
    const LinkedProgram &program = LinkedProgram::of(launch);
    const Kernel &kernel = program.kernel(launch.kernel);
    const Zebin &zebin = program.image().zebin();
    const auto tableOffset = static_cast<uint32_t>(kernel.surfaces.size() * sizeof(SurfaceState));
    const Batch::State room = take(batch, tableOffset + kernel.boundSurfaces * sizeof(uint32_t));
    // The media pipeline's pointer to the table has 16 bits, so the base moves along the heap. The most
    // surfaces that a kernel may have take less than a step.
    constexpr uint32_t baseStep = 32 << 10;
    if (facts_.layout().hasMediaPipeline)
        payload.surfaceBase = room.offset / baseStep * baseStep;
    const uint32_t firstState = room.offset - payload.surfaceBase;
    for (size_t index = 0; index < kernel.surfaces.size(); ++index) {
        const Surface &surface = kernel.surfaces[index];
        uint64_t start = 0;
        uint64_t size = 0;
        if (surface.of == Surface::Of::Argument) {
            const auto pointer = numberAt<uint64_t>(launch.arguments, surface.from);
            const std::span range = memory_.rangeAround(std::bit_cast<const void *>(pointer));
            const uint64_t first = range.empty() ? pointer : std::bit_cast<uint64_t>(range.data());
            start = pointer;
            // Code that takes an offset may also reach below its pointer, by as much as an int can.
            if (surface.offsetTo) {
                start = (pointer - std::min<uint64_t>(pointer - first, INT32_MAX - 3)) / 4 * 4;
                put(shared + *surface.offsetTo, low(pointer - start));
            }
            size = range.empty() ? UINT32_MAX : first + range.size() - start;
        } else if (surface.of == Surface::Of::Constants || surface.of == Surface::Of::Variables) {
            const Zebin::Span range =
                surface.of == Surface::Of::Constants ? zebin.constants : zebin.variables;
            start = range.size != 0 ? program.image().addressOf(range.start) : 0;
            size = range.size;
        }
        const SurfaceState state = surface.of == Surface::Of::Image ? textureAt(launch, surface.from).state()
                                                                    : bufferSurface(facts_, start, size);
        std::memcpy(&room.bytes[index * sizeof state], state.data(), sizeof state);
        if (surface.handleTo)
            put(shared + *surface.handleTo, handleOf(room.offset + low(index * sizeof state)));
        else
            put(&room.bytes[tableOffset + index * sizeof(uint32_t)], firstState + low(index * sizeof state));
    }
    payload.bindingTable = kernel.boundSurfaces != 0 ? firstState + tableOffset : 0;
}

void PayloadWriter::writeSamplers(Batch &batch, const backend::Launch &launch, std::byte *shared,
                                  Payload &payload) const {
    const Kernel &kernel = LinkedProgram::of(launch).kernel(launch.kernel);
    constexpr uint32_t borderBytes = SamplerState::borderColorBytes;
    const Batch::State room = take(batch, borderBytes + kernel.samplers.size() * sizeof(PackedSampler));
    std::memset(room.bytes.data(), 0, borderBytes);
    const uint32_t border = handleOf(room.offset);
    payload.samplers = border + borderBytes;
    uint32_t offset = borderBytes;
    for (const SamplerEntry &entry : kernel.samplers) {
        const PackedSampler state =
            packSampler(facts_, entry.from ? samplerAt(launch, *entry.from) : entry.constant, border);
        std::memcpy(&room.bytes[offset], state.data(), sizeof state);
        if (entry.handleTo)
            put(shared + *entry.handleTo, border + offset);
        offset += sizeof state;
    }
}

Payload PayloadWriter::write(Batch &batch, const backend::Launch &launch, Implicit &implicit) const {
    const LinkedProgram &program = LinkedProgram::of(launch);
    const Kernel &kernel = program.kernel(launch.kernel);
    const Extent &size = launch.groupSize;
    Payload payload{.threads = divideUp(size[0] * size[1] * size[2], kernel.lanes),
                    .holdsLocalIds = kernel.localIds != 0 && !walkerMakesLocalIds(kernel, size)};

    // The heap gets a table of ids and a block for called functions, what all threads share, and then each
    // thread's ids. The walker points at the block.
    const IdLayout forFunctions(kernel, 3, 32, 6);
    const IdLayout forThreads(kernel, kernel.localIds, facts_.core().registerBytes,
                              facts_.core().registerBytes);
    const uint32_t tableBytes =
        kernel.takesBlock ? roundUp(payload.threads * forFunctions.threadBytes, 64) : 0;
    const uint32_t sharedBytes = kernel.payloadBytes - kernel.inlinedBytes;
    payload.threadBytes = payload.holdsLocalIds ? forThreads.threadBytes : 0;
    payload.bytes = sharedBytes + payload.threads * payload.threadBytes;
    const Batch::State room = take(batch, tableBytes + kernel.blockBytes() + payload.bytes);
    payload.offset = room.offset + tableBytes;
    describeLaunch(launch, program.image(), implicit);
    implicit.block = heap_ + payload.offset;

    // Put together here, as the heap is best written once and in order.
    std::array<std::byte, mostPayloadBytes> shared;
    std::memset(shared.data(), 0, kernel.payloadBytes);
    copyPieces(shared.data(), kernel.arguments, launch.arguments.data());
    copyPieces(shared.data(), kernel.implicit, &implicit);
    for (const Piece &piece : kernel.localArguments)
        put(&shared[piece.to], numberAt<uint32_t>(launch.arguments, piece.from) - kernel.localBias);
    for (const auto &piece : kernel.imageFacts)
        put(&shared[piece.to], textureAt(launch, piece.from).fact(piece.fact));
    for (const auto &piece : kernel.samplerFacts)
        put(&shared[piece.to], factOf(samplerAt(launch, piece.from), piece.fact));
    if (!kernel.samplers.empty())
        writeSamplers(batch, launch, shared.data(), payload);
    if (!kernel.surfaces.empty())
        writeSurfaces(batch, launch, shared.data(), payload);
    std::memcpy(payload.inlined.data(), shared.data(), kernel.inlinedBytes);

    std::byte *next = room.bytes.data();
    if (kernel.takesBlock) {
        writeLocalIds(next, forFunctions, kernel, size, payload.threads);
        writeBlock(next + tableBytes, kernel, implicit, heap_ + room.offset);
        next += tableBytes + kernel.blockBytes();
    }
    std::memcpy(next, &shared[kernel.inlinedBytes], sharedBytes);
    if (payload.holdsLocalIds)
        writeLocalIds(next + sharedBytes, forThreads, kernel, size, payload.threads);
    return payload;
}

} // namespace nadir::intel::kernels
