#include "numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>

namespace math {

Real roundToInteger(Real x, Rounding rounding) {
    constexpr std::array functions{rintl, truncl, ceill, floorl};
    return functions[static_cast<size_t>(rounding)](x);
}

bool identical(Real x, Real y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}

std::string show(Real x) {
    std::array<char, 64> text{};
    if (const auto narrow = static_cast<double>(x); identical(narrow, x))
        snprintf(text.data(), text.size(), "%a (%.9g)", narrow, narrow);
    else
        snprintf(text.data(), text.size(), "%La (%.9Lg)", x, x);
    return text.data();
}

Real Format::ulp(Real x) const {
    return ldexpl(1, std::clamp(ilogbl(x), 1 - maxExponent, maxExponent) + 1 - digits);
}

Real Format::smallestNormal() const {
    return ldexpl(1, 1 - maxExponent);
}

Real Format::largest() const {
    return ldexpl(2, maxExponent) - ulp(INFINITY);
}

bool Format::isDenormal(Real x) const {
    return x != 0 && fabsl(x) < smallestNormal();
}

Real Format::round(Real x, Rounding rounding) const {
    if (!std::isfinite(x))
        return x;
    const Real rounded = roundToInteger(x / ulp(x), rounding) * ulp(x);
    if (fabsl(rounded) <= largest())
        return rounded;
    const bool overflows =
        rounding == Rounding::Nearest || rounding == (x > 0 ? Rounding::Up : Rounding::Down);
    return copysignl(overflows ? INFINITY : largest(), x);
}

Real Format::next(Real x, Real toward) const {
    if (!std::islessgreater(x, toward))
        return x == toward ? toward : NAN;
    const Real nudged = x == 0 ? copysignl(ulp(0), toward) : nextafterl(x, toward);
    return round(nudged, x < toward ? Rounding::Up : Rounding::Down);
}

uint64_t Format::encode(Real x) const {
    const auto wide = static_cast<double>(x);
    if (bytes == 2)
        return std::bit_cast<uint16_t>(static_cast<_Float16>(wide));
    return bytes == 4 ? std::bit_cast<uint32_t>(static_cast<float>(wide)) : std::bit_cast<uint64_t>(wide);
}

Real Format::decode(uint64_t bits) const {
    if (bytes == 2)
        return static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
    return bytes == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::vector<Real> Format::specialValues() const {
    std::vector<Real> values;
    for (const Real magnitude :
         std::initializer_list<Real>{0, ulp(0), 77 * ulp(0), smallestNormal(), 0.5, 1, 1 + ulp(1), 2, 3,
                                     round(largest() / 3), largest(), INFINITY, NAN})
        values.insert(values.end(), {magnitude, -magnitude});
    return values;
}

Real Format::draw(std::mt19937_64 &random, int leastExponent, int mostExponent) const {
    const Real significand = std::uniform_real_distribution<Real>(1, 2)(random);
    const Real magnitude =
        ldexpl(significand, std::uniform_int_distribution(leastExponent, mostExponent)(random));
    return round(random() % 3 == 0 ? -magnitude : magnitude, Rounding::TowardZero);
}

Real Format::draw(std::mt19937_64 &random) const {
    return draw(random, ilogbl(ulp(0)), maxExponent);
}

} // namespace math
