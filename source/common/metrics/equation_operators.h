// What the operators of metric equations compute. None of them can fail or trap, whatever a report holds.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>

namespace nadir::backend::operators {

using Function = void (*)(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c,
                          size_t rows);

inline constexpr uint64_t largest = std::numeric_limits<uint64_t>::max();

/// Towards zero, to the nearest integer that there is; 0 for NaN.
inline uint64_t truncate(double value) {
    if (value >= 0x1p64)
        return largest;
    return value > 0 ? static_cast<uint64_t>(value) : 0;
}

/// A result as a column holds it.
inline uint64_t bitsOf(double value) {
    return std::bit_cast<uint64_t>(value);
}
inline uint64_t bitsOf(uint64_t value) {
    return value;
}
inline uint64_t bitsOf(bool value) {
    return value ? 1 : 0;
}

template <class Operand, auto compute>
void unary(uint64_t *out, const uint64_t *a, const uint64_t *, const uint64_t *, size_t rows) {
    for (size_t row = 0; row < rows; ++row)
        out[row] = bitsOf(compute(std::bit_cast<Operand>(a[row])));
}

template <class Operand, auto compute>
void binary(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *, size_t rows) {
    for (size_t row = 0; row < rows; ++row)
        out[row] = bitsOf(compute(std::bit_cast<Operand>(a[row]), std::bit_cast<Operand>(b[row])));
}

/// a * b / c. Ticks times 10^9 pass 64 bits within minutes, so the product has 128.
inline void scale(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c, size_t rows) {
    __extension__ using Wide = unsigned __int128;
    for (size_t row = 0; row < rows; ++row) {
        const Wide product = Wide{a[row]} * b[row];
        if (c[row] == 0)
            out[row] = 0;
        else if (product <= largest)
            out[row] = static_cast<uint64_t>(product) / c[row];
        else
            out[row] = static_cast<uint64_t>(std::min<Wide>(product / c[row], largest));
    }
}

inline constexpr auto asReal = [](uint64_t a) { return static_cast<double>(a); };
inline constexpr auto asSingle = [](double a) { return double{static_cast<float>(a)}; };
inline constexpr auto as32Bits = [](uint64_t a) { return std::min(a, largest >> 32); };
inline constexpr auto asTruth = [](uint64_t a) { return a != 0; };

inline constexpr Function toInteger = unary<double, truncate>;
inline constexpr Function toReal = unary<uint64_t, asReal>;
inline constexpr Function toSingle = unary<double, asSingle>;
inline constexpr Function to32Bits = unary<uint64_t, as32Bits>;
inline constexpr Function toTruth = unary<uint64_t, asTruth>;

struct Operator {
    enum class Result : uint8_t { Integer, Real, Truth };

    std::string_view name;
    /// Null if its operands are made real first.
    Function onIntegers;
    /// Null if its operands are truncated first.
    Function onReals;
    Result result;
};

template <auto compute>
constexpr Operator mixed(std::string_view name, Operator::Result result = Operator::Result::Integer) {
    return {name, binary<uint64_t, compute>, binary<double, compute>, result};
}

template <auto compute>
constexpr Operator integral(std::string_view name) {
    return {name, binary<uint64_t, compute>, nullptr, Operator::Result::Integer};
}

template <auto compute>
constexpr Operator real(std::string_view name) {
    return {name, nullptr, binary<double, compute>, Operator::Result::Real};
}

inline constexpr auto quotient = [](auto a, auto b) { return b != 0 ? a / b : 0; };
inline constexpr auto shiftedUp = [](uint64_t a, uint64_t b) { return b < 64 ? a << b : 0; };
inline constexpr auto shiftedDown = [](uint64_t a, uint64_t b) { return b < 64 ? a >> b : 0; };
inline constexpr auto minimum = [](auto a, auto b) { return b < a ? b : a; };
inline constexpr auto maximum = [](auto a, auto b) { return a < b ? b : a; };

inline constexpr Operator multiply = mixed<std::multiplies{}>("UMUL");
inline constexpr Operator divide = integral<quotient>("UDIV");

inline constexpr Operator all[] = {
    mixed<std::plus{}>("UADD"),
    mixed<std::minus{}>("USUB"),
    multiply,
    divide,
    mixed<minimum>("UMIN"),
    mixed<maximum>("UMAX"),
    real<std::plus{}>("FADD"),
    real<std::minus{}>("FSUB"),
    real<std::multiplies{}>("FMUL"),
    real<quotient>("FDIV"),
    real<minimum>("FMIN"),
    real<maximum>("FMAX"),
    integral<std::bit_and{}>("AND"),
    integral<std::bit_or{}>("OR"),
    integral<shiftedUp>("<<"),
    integral<shiftedDown>(">>"),
    integral<std::logical_and{}>("&&"),
    mixed<std::equal_to{}>("==", Operator::Result::Truth),
    mixed<std::greater{}>("UGT", Operator::Result::Truth),
    mixed<std::greater_equal{}>("UGTE", Operator::Result::Truth),
    mixed<std::less{}>("ULT", Operator::Result::Truth),
    mixed<std::less_equal{}>("ULTE", Operator::Result::Truth),
};

} // namespace nadir::backend::operators
