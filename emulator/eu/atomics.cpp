#include "eu/atomics.h"

#include "eu/bits.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <optional>
#include <type_traits>

namespace nadir::emulator::eu {
namespace {

template <typename Bits, typename Float>
Bits atomicResult(Atomic operation, Bits old, Bits first, Bits second) {
    using Signed = std::make_signed_t<Bits>;
    const auto number = [](Bits bits) { return static_cast<double>(std::bit_cast<Float>(bits)); };
    const auto bitsOf = [](double value) { return std::bit_cast<Bits>(static_cast<Float>(value)); };
    switch (operation) {
    case Atomic::increment:
        return old + 1;
    case Atomic::decrement:
        return old - 1;
    case Atomic::load:
        return old;
    case Atomic::store:
        return first;
    case Atomic::add:
        return old + first;
    case Atomic::subtract:
        return old - first;
    case Atomic::signedMin:
        return std::min(static_cast<Signed>(old), static_cast<Signed>(first));
    case Atomic::signedMax:
        return std::max(static_cast<Signed>(old), static_cast<Signed>(first));
    case Atomic::unsignedMin:
        return std::min(old, first);
    case Atomic::unsignedMax:
        return std::max(old, first);
    case Atomic::compareExchange:
        return old == first ? second : old;
    case Atomic::floatAdd:
        return bitsOf(number(old) + number(first));
    case Atomic::floatSubtract:
        return bitsOf(number(old) - number(first));
    case Atomic::floatMin:
        return bitsOf(std::fmin(number(old), number(first)));
    case Atomic::floatMax:
        return bitsOf(std::fmax(number(old), number(first)));
    case Atomic::floatCompareExchange:
        return number(old) == number(first) ? second : old;
    case Atomic::bitAnd:
        return old & first;
    case Atomic::bitOr:
        return old | first;
    case Atomic::bitXor:
        break;
    }
    return old ^ first;
}

template <typename Bits, typename Float>
Bits exchangeResult(Atomic operation, std::byte *at, Bits first, Bits second) {
    const std::atomic_ref<Bits> target(*reinterpret_cast<Bits *>(at));
    Bits old = target.load();
    while (!target.compare_exchange_weak(old, atomicResult<Bits, Float>(operation, old, first, second))) {
    }
    return old;
}

} // namespace

Atomic olderIntegerAtomic(std::uint32_t code) {
    using enum Atomic;
    // Left out are the comparison of two words, the reversed subtraction and the pre-decrement.
    constexpr std::array<std::optional<Atomic>, 16> operations{{{},
                                                                bitAnd,
                                                                bitOr,
                                                                bitXor,
                                                                store,
                                                                increment,
                                                                decrement,
                                                                add,
                                                                subtract,
                                                                {},
                                                                signedMax,
                                                                signedMin,
                                                                unsignedMax,
                                                                unsignedMin,
                                                                compareExchange,
                                                                {}}};
    if (const std::optional<Atomic> operation = operations.at(code))
        return *operation;
    refuse("atomic operation {} is not emulated", code);
}

Atomic olderFloatAtomic(std::uint32_t code) {
    constexpr std::array operations{Atomic::floatMax, Atomic::floatMin, Atomic::floatCompareExchange};
    if (code - 1 >= operations.size())
        refuse("this GPU has no atomic operation {} of floats", code);
    return operations[code - 1];
}

unsigned operandCount(Atomic operation) {
    if (operation == Atomic::compareExchange || operation == Atomic::floatCompareExchange)
        return 2;
    return operation <= Atomic::load ? 0 : 1;
}

std::uint64_t applyAtomic(Atomic operation, std::byte *at, unsigned size, std::uint64_t first,
                          std::uint64_t second) {
    if (size == 2)
        return exchangeResult<std::uint16_t, _Float16>(operation, at, first, second);
    if (size == 4)
        return exchangeResult<std::uint32_t, float>(operation, at, first, second);
    return exchangeResult<std::uint64_t, double>(operation, at, first, second);
}

} // namespace nadir::emulator::eu
