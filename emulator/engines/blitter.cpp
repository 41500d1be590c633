// The copy engines' commands. Compression is lossless, so it is left out.
#include "engines/commands.h"
#include "eu/tiling.h"

#include <algorithm>

namespace nadir::emulator {
namespace {

struct Rows {
    std::uint64_t address;
    std::uint64_t pitch;
};

struct Extent {
    std::uint64_t rowBytes;
    std::uint64_t rows;
};

/// A multiple of every size of pixel.
constexpr std::uint64_t blitChunk = std::uint64_t{3} << 16;

Outcome copyRows(EngineContext &context, Rows to, Rows from, Extent extent) {
    if (to.pitch == extent.rowBytes && from.pitch == extent.rowBytes)
        extent = {extent.rowBytes * extent.rows, 1};
    std::vector<std::byte> buffer(std::min(extent.rowBytes, blitChunk));
    for (std::uint64_t row = 0; row < extent.rows; ++row)
        for (std::uint64_t done = 0; done < extent.rowBytes; done += buffer.size()) {
            const std::span part(buffer.data(), std::min(buffer.size(), extent.rowBytes - done));
            context.memory->read(from.address + row * from.pitch + done, part);
            context.memory->write(to.address + row * to.pitch + done, part);
        }
    ++context.executed.blits;
    ++context.effects;
    return Outcome::done;
}

Outcome fillRows(EngineContext &context, Rows to, Extent extent, std::span<const std::byte> pattern) {
    if (to.pitch == extent.rowBytes)
        extent = {extent.rowBytes * extent.rows, 1};
    std::vector<std::byte> buffer(std::min(extent.rowBytes, blitChunk));
    for (size_t at = 0; at < buffer.size(); at += pattern.size())
        std::ranges::copy(pattern, &buffer[at]);
    for (std::uint64_t row = 0; row < extent.rows; ++row)
        for (std::uint64_t done = 0; done < extent.rowBytes; done += buffer.size())
            context.memory->write(to.address + row * to.pitch + done,
                                  std::span(buffer.data(), std::min(buffer.size(), extent.rowBytes - done)));
    ++context.executed.blits;
    ++context.effects;
    return Outcome::done;
}

struct Corner {
    std::uint64_t x, y;
};

Corner cornerIn(Words words, size_t word) {
    expect(!words.bit(word, 15) && !words.bit(word, 31),
           "a coordinate is negative: they are signed, of 16 bits");
    return {words.bits(word, 15, 0), words.bits(word, 31, 16)};
}

/// Every XY command has the destination's corners in words 2 and 3.
Extent extentOf(const EngineContext &context, Words words, std::uint64_t pixelBytes) {
    expect(context.engine.instance == 0, "only the main copy engine has it");
    const Corner first = cornerIn(words, 2);
    const Corner end = cornerIn(words, 3);
    expect(end.x > first.x && end.y > first.y, "its rectangle is empty");
    return {(end.x - first.x) * pixelBytes, end.y - first.y};
}

std::uint64_t blockPixelBytes(Words words) {
    constexpr std::array<std::uint64_t, 6> sizes{1, 2, 4, 8, 12, 16};
    expect(words.bits(0, 21, 19) < sizes.size(), "there is no colour depth {}", words.bits(0, 21, 19));
    expect(words.bits(0, 13, 9) == 0, "multisampling, resolving and fast clearing are not emulated");
    return sizes[words.bits(0, 21, 19)];
}

/// The words in which a block command describes one surface. An offset follows the address, and the
/// level and the layer follow the size.
struct SurfaceWords {
    size_t pitch, corner, address, size;
};

Rows blockSurface(Words words, SurfaceWords at, std::uint64_t pixelBytes) {
    expect(words.bits(at.pitch, 31, 30) == 0, "tiled surfaces are not emulated");
    // Xe-LP's commands end before the sizes.
    expect(at.size >= words.size() ||
               (words.bits(at.size + 1, 3, 0) == 0 && words.bits(at.size + 2, 31, 21) == 0),
           "levels and layers are not emulated");
    const std::uint64_t pitch = words.bits(at.pitch, 17, 0) + 1;
    const Corner corner = cornerIn(words, at.corner);
    const std::uint64_t x = corner.x + words.bits(at.address + 2, 13, 0);
    const std::uint64_t y = corner.y + words.bits(at.address + 2, 29, 16);
    return {words.quad(at.address) + y * pitch + x * pixelBytes, pitch};
}

/// One side of a block copy, which may be a layer of a tiled surface.
class BlockPixels {
public:
    BlockPixels(eu::Generation generation, Words words, SurfaceWords at, std::uint32_t pixelBytes)
        : pixelBytes_(pixelBytes),
          base_(words.quad(at.address)),
          corner_(cornerIn(words, at.corner)),
          layer_(words.bits(at.size + 2, 31, 21)),
          // A tiled pitch counts dwords.
          tiling_(generation, surfaceModes[words.bits(at.pitch, 31, 30)], words.bits(at.size, 31, 29) == 2,
                  pixelBytes, (words.bits(at.pitch, 17, 0) + 1) * (isTiled(words, at) ? 4 : 1),
                  4 * words.bits(at.size + 1, 18, 4)) {
        expect(words.bits(at.size + 1, 3, 0) == 0, "levels are not emulated");
        corner_.x += words.bits(at.address + 2, 13, 0);
        corner_.y += words.bits(at.address + 2, 29, 16);
    }

    static bool isTiled(Words words, SurfaceWords at) { return words.bits(at.pitch, 31, 30) != 0; }

    std::uint64_t addressOf(std::uint64_t x, std::uint64_t y) const {
        return base_ + tiling_.offsetOf((corner_.x + x) * pixelBytes_, corner_.y + y, layer_);
    }

private:
    /// RENDER_SURFACE_STATE numbers the tilings differently.
    static constexpr std::array<std::uint32_t, 4> surfaceModes{0, 2, 3, 1};

    std::uint64_t pixelBytes_, base_;
    Corner corner_;
    std::uint64_t layer_;
    eu::Tiling tiling_;
};

Outcome copyBlock(EngineContext &context, Words words) {
    constexpr SurfaceWords target{1, 2, 4, 16}, source{8, 7, 9, 19};
    const std::uint64_t pixelBytes = blockPixelBytes(words);
    const Extent extent = extentOf(context, words, pixelBytes);
    const eu::Generation generation = context.pipeline.generation;
    if (generation == eu::Generation::xeLp ||
        !(BlockPixels::isTiled(words, target) || BlockPixels::isTiled(words, source)))
        return copyRows(context, blockSurface(words, target, pixelBytes),
                        blockSurface(words, source, pixelBytes), extent);
    const BlockPixels to(generation, words, target, pixelBytes), from(generation, words, source, pixelBytes);
    std::vector<std::byte> pixel(pixelBytes);
    for (std::uint64_t y = 0; y < extent.rows; ++y)
        for (std::uint64_t x = 0; x < extent.rowBytes / pixelBytes; ++x) {
            context.memory->read(from.addressOf(x, y), pixel);
            context.memory->write(to.addressOf(x, y), pixel);
        }
    ++context.executed.blits;
    ++context.effects;
    return Outcome::done;
}

Outcome fillBlock(EngineContext &context, Words words) {
    const std::uint64_t pixelBytes = blockPixelBytes(words);
    return fillRows(context, blockSurface(words, {1, 2, 4, 13}, pixelBytes),
                    extentOf(context, words, pixelBytes),
                    std::as_bytes(words.subspan(7, 4)).first(pixelBytes));
}

Outcome copyFast(EngineContext &context, Words words) {
    constexpr std::array<std::uint64_t, 8> sizes{1, 2, 0, 4, 8, 16};
    const std::uint64_t pixelBytes = sizes[words.bits(1, 26, 24)];
    expect(pixelBytes != 0, "there is no colour depth {}", words.bits(1, 26, 24));
    expect(words.bits(0, 21, 20) == 0 && words.bits(0, 14, 13) == 0, "tiled surfaces are not emulated");
    const auto surface = [&](size_t pitchWord, size_t cornerWord, size_t addressWord) {
        const std::uint64_t pitch = words.bits(pitchWord, 15, 0);
        const Corner corner = cornerIn(words, cornerWord);
        return Rows{words.quad(addressWord) + corner.y * pitch + corner.x * pixelBytes, pitch};
    };
    return copyRows(context, surface(1, 2, 4), surface(7, 6, 8), extentOf(context, words, pixelBytes));
}

/// MEM_COPY and MEM_SET give each size less one.
std::uint64_t sizeIn(Words words, size_t word, unsigned bits = 18) {
    expect(words[word] >> bits == 0, "word {} has more than {} bits", word, bits);
    return words[word] + 1;
}

bool isMatrix(Words words) {
    expect(!words.bit(0, 18), "type {} is not emulated", words.bits(0, 18, 17));
    return words.bit(0, 17);
}

Outcome copyMemory(EngineContext &context, Words words) {
    constexpr std::uint64_t pageBytes = 256;
    const bool pages = words.bit(0, 19);
    expect(!pages || (context.pipeline.generation >= eu::Generation::xe2 && !isMatrix(words)),
           "only a linear copy on Xe2 can count in pages");
    const std::uint64_t width = pages ? sizeIn(words, 1, 24) * pageBytes : sizeIn(words, 1);
    if (!isMatrix(words))
        return copyRows(context, {words.quad(7), width}, {words.quad(5), width}, {width, 1});
    return copyRows(context, {words.quad(7), sizeIn(words, 4)}, {words.quad(5), sizeIn(words, 3)},
                    {width, sizeIn(words, 2)});
}

Outcome setMemory(EngineContext &context, Words words) {
    expect(words.bits(0, 20, 19) == 0, "evicting is not emulated");
    const std::uint64_t width =
        sizeIn(words, 1, context.pipeline.generation >= eu::Generation::xe2 ? 24 : 18);
    const std::array value{static_cast<std::byte>(words.bits(6, 31, 24))};
    if (!isMatrix(words))
        return fillRows(context, {words.quad(4), width}, {width, 1}, value);
    return fillRows(context, {words.quad(4), sizeIn(words, 3)}, {width, sizeIn(words, 2)}, value);
}

constexpr std::uint32_t blit(std::uint32_t opcode) {
    return 2U << 29 | opcode << 22;
}

constexpr CommandKind blitterKinds[] = {
    {"XY_BLOCK_COPY_BLT", blit(0x41), 12, 12, onCopy, inXeLp, copyBlock},
    {"XY_BLOCK_COPY_BLT", blit(0x41), 22, 22, onCopy, fromXeHpg, copyBlock},
    {"XY_FAST_COPY_BLT", blit(0x42), 10, 10, onCopy, inAll, copyFast},
    {"XY_FAST_COLOR_BLT", blit(0x44), 11, 11, onCopy, inXeLp, fillBlock},
    {"XY_FAST_COLOR_BLT", blit(0x44), 16, 16, onCopy, fromXeHpg, fillBlock},
    {"MEM_COPY", blit(0x5a), 10, 10, onCopy, fromXeHpc, copyMemory},
    {"MEM_SET", blit(0x5b), 7, 7, onCopy, fromXeHpc, setMemory},
};

} // namespace

std::span<const CommandKind> blitterCommands() {
    return blitterKinds;
}

} // namespace nadir::emulator
