// The commands that every engine's command streamer knows.
#pragma once

#include "devices/intel/queue/batch.h"

namespace nadir::intel {

inline uint64_t addressOf(const void *pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}

namespace streamer {

constexpr uint32_t header(uint32_t opcode) {
    return opcode << 23;
}

inline void interrupt(Batch &batch) {
    batch.emit({header(0x02)});
}

inline void allowPreemption(Batch &batch) {
    batch.emit({header(0x05)});
}

inline void setPreParser(Batch &batch, bool enabled) {
    constexpr uint32_t changes = 1 << 8;
    batch.emit({header(0x05) | changes | (enabled ? 0 : 1)});
}

inline void end(Batch &batch) {
    batch.emit({header(0x0A)});
}

inline constexpr uint32_t inProcessSpace = 1 << 8;

/// It also discards the commands that have been fetched ahead.
inline void jump(Batch &batch, const uint32_t *to) {
    batch.emit({header(0x31) | inProcessSpace | 1, low(addressOf(to)), high(addressOf(to))});
}
inline constexpr size_t jumpWords = 3;

/// Runs a batch that ends with end(), and comes back.
inline void call(Batch &batch, const void *to) {
    constexpr uint32_t secondLevel = 1 << 22;
    batch.emit({header(0x31) | secondLevel | inProcessSpace | 1, low(addressOf(to)), high(addressOf(to))});
}

/// Waits while the 32 bits at `word` hold `value`. Unlike waiting for a greater one, that survives wrapping.
inline void waitWhile(Batch &batch, const void *word, uint32_t value) {
    constexpr uint32_t polling = 1 << 15;
    constexpr uint32_t untilUnequal = 5 << 12;
    batch.emit(
        {header(0x1C) | polling | untilUnequal | 3, value, low(addressOf(word)), high(addressOf(word)), 0});
}

/// MI_SEMAPHORE_WAIT, until the 32 bits at `word` hold at least `value`.
inline void waitUntilAtLeast(Batch &batch, const void *word, uint32_t value) {
    constexpr uint32_t polling = 1 << 15;
    constexpr uint32_t untilGreaterOrEqual = 1 << 12;
    batch.emit({header(0x1C) | polling | untilGreaterOrEqual | 3, value, low(addressOf(word)),
                high(addressOf(word)), 0});
}

/// The hardware ignores a write to a register that the kernel has not opened to batches.
inline void writeRegister(Batch &batch, uint32_t address, uint32_t value) {
    batch.emit({header(0x22) | 1, address, value});
}

enum class Fence : uint8_t { Release, Acquire };

/// From Xe-HPC on. The context needs setFencePage() first.
inline void fence(Batch &batch, Fence kind) {
    batch.emit({header(0x09) | static_cast<uint32_t>(kind)});
}

/// A page of system memory, through which the hardware orders its accesses for a fence.
inline void setFencePage(Batch &batch, const void *page) {
    batch.emit({3U << 29 | 1U << 24 | 9U << 16 | 1, low(addressOf(page)), high(addressOf(page))});
}

} // namespace streamer
} // namespace nadir::intel
