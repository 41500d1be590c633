// What the runner and the oracle share: how a launch is described, what its buffers hold at first, and how
// its results are printed.
#pragma once

#include <array>
#include <cstdint>
#include <iostream>
#include <random>
#include <span>
#include <string>
#include <vector>

/// One line of input, as kernel.py writes it.
struct Launch {
    /// A kernel's first arguments: out, in, totals and parts.
    static constexpr size_t bufferCount = 4;

    std::string name;
    std::array<uint32_t, 2> size{};
    std::array<uint32_t, 2> groups{};
    uint32_t lanes = 0;
    bool isIndirect = false;
    bool startsAtGuard = false;
    uint32_t a = 0;
    uint32_t b = 0;
    /// If it is not 0, the last argument is local memory of this size.
    size_t localBytes = 0;
    std::array<size_t, bufferCount> bufferBytes{};
};

inline std::istream &operator>>(std::istream &input, Launch &launch) {
    input >> launch.name >> launch.size[0] >> launch.size[1] >> launch.groups[0] >> launch.groups[1] >>
        launch.lanes >> launch.isIndirect >> launch.startsAtGuard >> launch.a >> launch.b >>
        launch.localBytes;
    for (size_t &bytes : launch.bufferBytes)
        input >> bytes;
    return input;
}

/// A buffer with a margin on the side that has no unmapped page, so that a stray store there shows in the
/// results.
struct BufferImage {
    static constexpr size_t marginBytes = 256;

    BufferImage(const Launch &launch, size_t index)
        : bytes(launch.bufferBytes[index] + marginBytes), start(launch.startsAtGuard ? 0 : marginBytes) {
        std::mt19937 random(launch.b + index);
        for (uint8_t &byte : bytes)
            byte = static_cast<uint8_t>(random());
        // The first words of `totals` count tasks and tickets.
        constexpr size_t totals = 2;
        constexpr size_t countingBytes = 32;
        if (index == totals)
            std::fill_n(bytes.data() + start, countingBytes, 0);
    }

    /// Where the image lies in a mapping that has unmapped pages on both sides.
    size_t offsetIn(size_t mappedBytes) const { return start == 0 ? 0 : mappedBytes - bytes.size(); }

    bool operator==(const BufferImage &) const = default;

    std::vector<uint8_t> bytes;
    /// Where the kernel's pointer points.
    size_t start;
};

inline std::vector<BufferImage> initialBuffers(const Launch &launch) {
    std::vector<BufferImage> images;
    images.reserve(Launch::bufferCount);
    for (size_t index = 0; index < Launch::bufferCount; ++index)
        images.emplace_back(launch, index);
    return images;
}

/// Prints "result", then each image in hexadecimal.
inline void printResult(std::span<const BufferImage> images) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string line = "result";
    for (const BufferImage &image : images) {
        line += ' ';
        for (const uint8_t byte : image.bytes)
            line += {digits[byte >> 4], digits[byte & 15]};
    }
    std::cout << line << '\n' << std::flush;
}
