// Fields of words, and how the execution units complain.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace nadir::emulator::eu {

/// Bits `high` down to `low`, as Intel's manuals count them.
constexpr std::uint32_t field(std::uint32_t word, unsigned high, unsigned low) {
    return (word >> low) & (~0U >> (31 - high + low));
}

constexpr bool bit(std::uint32_t word, unsigned position) {
    return ((word >> position) & 1) != 0;
}

constexpr std::uint32_t lowBits(unsigned count) {
    return count >= 32 ? ~0U : (1U << count) - 1;
}

constexpr std::int64_t signExtend(std::uint64_t value, unsigned bits) {
    return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

template <typename T>
T peek(const std::byte *at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return value;
}

template <typename T>
void poke(std::byte *at, T value) {
    std::memcpy(at, &value, sizeof value);
}

template <typename Visit>
void forEachBit(std::uint32_t mask, Visit visit) {
    for (; mask != 0; mask &= mask - 1)
        visit(static_cast<unsigned>(std::countr_zero(mask)));
}

template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(fmt::string_view format, Arguments... arguments) {
    throw std::runtime_error(fmt::vformat(format, fmt::make_format_args(arguments...)));
}

} // namespace nadir::emulator::eu
