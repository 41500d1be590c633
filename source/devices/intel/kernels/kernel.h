// A kernel as a launch needs it. Every offset here has been checked against what it points into.
#pragma once

#include "backend/image.h"
#include "backend/kernel_info.h"

#include <algorithm>
#include <optional>

namespace nadir::intel::kernels {

/// What `maxArgumentsSize` promises, and the room for the compiler's spreading them out.
inline constexpr uint32_t mostArgumentBytes = 2048;
inline constexpr uint32_t mostPayloadBytes = 16384;
/// The start of a payload that the walker itself can carry.
inline constexpr uint32_t inlineBytes = 32;
/// Intel's compiler writes this size into the code.
inline constexpr uint32_t printBufferBytes = 4 << 20;

/// What a launch gives a kernel beside its arguments. Payloads take pieces of it.
struct Implicit {
    backend::Extent groupSize, groupCount, globalOffset, globalSize;
    uint32_t dimensions;
    uint64_t constants, variables, privateMemory, printBuffer, assertBuffer, syncBuffer, block;
};

/// Bytes to copy into the payload.
struct Piece {
    uint32_t from, to, size;
};

/// A buffer that the code reaches through a surface state, rather than by its address, or an image in the
/// binding table.
struct Surface {
    enum class Of : uint8_t { Nothing, Argument, Constants, Variables, Image };

    Of of = Of::Nothing;
    /// Of the pointer, in the argument block. For an image, the number of its parameter.
    uint32_t from = 0;
    /// Where the payload takes the pointer's distance from the surface's start.
    std::optional<uint32_t> offsetTo;
    /// Where the payload takes the state's place in the heap, if no binding table holds it.
    std::optional<uint32_t> handleTo;
};

enum class ImageAccess : uint8_t { Read, Write, ReadWrite };

struct ImageArgument {
    uint32_t parameter;
    ImageAccess access;
};

enum class ImageFact : uint8_t {
    Width,
    Height,
    Depth,
    ArraySize,
    ChannelType,
    ChannelOrder,
    Samples,
    MipLevels
};
enum class SamplerFact : uint8_t { AddressMode, IsNormalized, SnapsCoordinates };

/// A word of the payload that says something of an argument. `from` is the number of an image's parameter, or
/// a sampler's place in the argument block.
template <class Fact>
struct FactPiece {
    Fact fact;
    uint32_t from, to;
};

/// An entry of a launch's table of samplers.
struct SamplerEntry {
    /// Of its bits, in the argument block. Otherwise it is `constant`.
    std::optional<uint32_t> from;
    backend::Sampler constant;
    /// Where the payload takes the state's place, if the code does not know it by its index.
    std::optional<uint32_t> handleTo;
};

/// What a kernel takes over from the functions that it may call.
struct Needs {
    uint32_t barriers = 0;
    bool prints = false;
    bool asserts = false;
    bool joinsGroups = false;

    void add(const Needs &other) {
        barriers = std::max(barriers, other.barriers);
        prints |= other.prints;
        asserts |= other.asserts;
        joinsGroups |= other.joinsGroups;
    }
};

struct Kernel {
    /// From the start of its program's code.
    uint32_t start = 0;
    /// Of the instructions that load local ids, which are skipped where the hardware makes them.
    uint32_t prologueBytes = 0;
    /// 1 where the code is written for a whole thread.
    uint32_t lanes = 0;
    /// What each thread is given, which may be more than the code uses.
    uint32_t registers = 128;
    /// Whether that takes the context's large register mode.
    bool hasManyRegisters = false;
    bool usesMatrixUnits = false;
    bool mustRunUnfused = false;
    bool forbidsThreadPreemption = false;
    bool callsFunctions = false;
    bool callsThroughPointers = false;
    Needs needs;

    /// How many of x, y and z it takes, and which of them changes fastest.
    uint32_t localIds = 0;
    backend::Extent walkOrder{0, 1, 2};

    /// The part that all threads share. The walker carries the first `inlinedBytes`.
    uint32_t payloadBytes = 0;
    uint32_t inlinedBytes = 0;
    /// From the argument block, and from Implicit.
    std::vector<Piece> arguments, implicit;
    /// Offsets in local memory. The code adds `localBias` to them itself.
    std::vector<Piece> localArguments;
    uint32_t localBias = 0;
    /// The first `boundSurfaces` are the binding table.
    std::vector<Surface> surfaces;
    uint32_t boundSurfaces = 0;
    /// As arguments, or by their handles.
    bool usesImages = false;
    std::vector<ImageArgument> images;
    std::vector<SamplerEntry> samplers;
    std::vector<FactPiece<ImageFact>> imageFacts;
    std::vector<FactPiece<SamplerFact>> samplerFacts;
    /// Called functions find their implicit arguments in a block before the payload.
    bool takesBlock = false;
    uint32_t blockVersion = 0;

    /// Of each thread. Scratch sizes are powers of two, or 0.
    std::array<uint32_t, 2> scratchBytes{};
    uint32_t privateBytes = 0;

    uint32_t blockBytes() const {
        if (!takesBlock)
            return 0;
        return blockVersion == 0 ? 128 : 192;
    }
};

} // namespace nadir::intel::kernels
