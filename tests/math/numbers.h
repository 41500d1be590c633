// The number formats of kernels, and the values at their edges.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace math {

/// It holds every half, float, double and 64-bit integer exactly.
using Real = long double;
using Integer = __int128;

enum class Rounding : uint8_t { Nearest, TowardZero, Up, Down };

Real roundToInteger(Real x, Rounding rounding);

/// Whether two numbers are the same. Zeros have signs, and all NaNs are alike.
bool identical(Real x, Real y);

/// In hexadecimal, so that no digit is lost.
std::string show(Real x);

/// A floating-point type. Normal numbers have exponents from 1 - maxExponent to maxExponent.
struct Format {
    const char *name;
    size_t bytes;
    int digits;
    int maxExponent;

    Real ulp(Real x) const;
    Real smallestNormal() const;
    Real largest() const;
    bool isDenormal(Real x) const;
    Real round(Real x, Rounding rounding = Rounding::Nearest) const;
    /// C's nextafter.
    Real next(Real x, Real toward) const;

    /// `x` must be a number of this format.
    uint64_t encode(Real x) const;
    Real decode(uint64_t bits) const;

    /// Zeros, the limits of the range, infinities, NaNs and a few small numbers, with both signs.
    std::vector<Real> specialValues() const;
    /// A number of either sign, with an exponent in the given range.
    Real draw(std::mt19937_64 &random, int leastExponent, int mostExponent) const;
    /// The same, for the whole range.
    Real draw(std::mt19937_64 &random) const;
};

inline constexpr Format halfFormat{"half", 2, 11, 15};
inline constexpr Format floatFormat{"float", 4, 24, 127};
inline constexpr Format doubleFormat{"double", 8, 53, 1023};
inline constexpr std::array formats{halfFormat, floatFormat, doubleFormat};

struct IntegerType {
    const char *name;
    int bits;
    bool isSigned;

    Integer least() const { return isSigned ? -(Integer{1} << (bits - 1)) : 0; }
    Integer most() const { return least() + (Integer{1} << bits) - 1; }
    /// Keeps the low bits.
    uint64_t encode(Integer x) const { return static_cast<uint64_t>(x) & (UINT64_MAX >> (64 - bits)); }
    Integer decode(uint64_t x) const { return encode(Integer{x} - least()) + least(); }
};

inline constexpr std::array<IntegerType, 8> integerTypes{{{"char", 8, true},
                                                          {"uchar", 8, false},
                                                          {"short", 16, true},
                                                          {"ushort", 16, false},
                                                          {"int", 32, true},
                                                          {"uint", 32, false},
                                                          {"long", 64, true},
                                                          {"ulong", 64, false}}};

} // namespace math
