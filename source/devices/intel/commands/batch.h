#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace nadir::intel {

constexpr uint32_t low(uint64_t value) {
    return static_cast<uint32_t>(value);
}

constexpr uint32_t high(uint64_t value) {
    return static_cast<uint32_t>(value >> 32);
}

inline uint64_t addressOf(const void *pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

/// Room for one step's commands, and for the state that they point to. It is used again when the step is
/// over. Both may be write-combined, so nothing is read back.
class Batch {
public:
    /// What one step may take. An indirect launch needs up to 768 words, and the rest is for what surrounds
    /// it.
    static constexpr size_t mostWords = 1024;
    static constexpr size_t mostStateBytes = size_t{64} << 10;
    /// Of a channel's state heap, whose start is aligned to 64 KiB. Binding table pointers reach no further.
    static constexpr size_t heapBytes = size_t{2} << 20;
    static constexpr size_t stateAlignment = 64;

    Batch(uint32_t *words, std::byte *heap, uint32_t stateOffset)
        : words_(words), heap_(heap), stateOffset_(stateOffset) {}

    void emit(std::span<const uint32_t> words) { words_ = std::ranges::copy(words, words_).out; }

    struct State {
        /// They hold anything at first.
        std::span<std::byte> bytes;
        /// From the heap's start.
        uint32_t offset;
    };
    State takeState(size_t size) {
        const State state{{heap_ + stateOffset_, size}, stateOffset_};
        stateOffset_ += static_cast<uint32_t>((size + stateAlignment - 1) / stateAlignment * stateAlignment);
        return state;
    }

    uint32_t *end() const { return words_; }
    uint32_t stateEnd() const { return stateOffset_; }

private:
    uint32_t *words_;
    std::byte *heap_;
    uint32_t stateOffset_;
};

} // namespace nadir::intel
