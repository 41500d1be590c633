// The math and common functions. This file is read as OpenCL C and as C++.
//
// A row is F(name, the kernel's expression, its exact value, further members of math::Function). x, y and z
// are numbers of type T, and n is an int. The limits are those of the OpenCL SPIR-V environment, which Level
// Zero adopts. The functions of a group share a kernel, because each compilation has a fixed cost.
#pragma once

// clang-format off
#define TRIGONOMETRIC(F) \
    F(acos, acos(x), exact(mpfr_acos, x), .ulps = 4, QUICK(acos(x))) \
    F(acospi, acospi(x), exact(mpfr_acospi, x), .ulps = 5, QUICK(acos(x) / M_PI)) \
    F(asin, asin(x), exact(mpfr_asin, x), .ulps = 4, QUICK(asin(x))) \
    F(asinpi, asinpi(x), exact(mpfr_asinpi, x), .ulps = 5, QUICK(asin(x) / M_PI)) \
    F(atan, atan(x), exact(mpfr_atan, x), .ulps = 5, QUICK(atan(x))) \
    F(atanpi, atanpi(x), exact(mpfr_atanpi, x), .ulps = 5, QUICK(atan(x) / M_PI)) \
    F(atan2, atan2(x, y), exact(mpfr_atan2, x, y), .ulps = 6) \
    F(atan2pi, atan2pi(x, y), exact(mpfr_atan2pi, x, y), .ulps = 6) \
    F(cos, cos(x), exact(mpfr_cos, x), .ulps = 4, QUICK(cos(x))) \
    F(cospi, cospi(x), exact(mpfr_cospi, x), .ulps = 4, QUICK(cosPi(x))) \
    F(sin, sin(x), exact(mpfr_sin, x), .ulps = 4, QUICK(sin(x))) \
    F(sincos, sincos(x, &second), exact(mpfr_sin, x), .ulps = 4, QUICK(sin(x))) \
    F(sincos_cosine, (sincos(x, &second), second), exact(mpfr_cos, x), .ulps = 4, QUICK(cos(x))) \
    F(sinpi, sinpi(x), exact(mpfr_sinpi, x), .ulps = 4, QUICK(sinPi(x))) \
    F(tan, tan(x), exact(mpfr_tan, x), .ulps = 5, QUICK(tan(x))) \
    F(tanpi, tanpi(x), exact(mpfr_tanpi, x), .ulps = 6, QUICK(sinPi(x) / cosPi(x)))

#define EXPONENTIAL(F) \
    F(acosh, acosh(x), exact(mpfr_acosh, x), .ulps = 4, QUICK(acosh(x))) \
    F(asinh, asinh(x), exact(mpfr_asinh, x), .ulps = 4, QUICK(asinh(x))) \
    F(atanh, atanh(x), exact(mpfr_atanh, x), .ulps = 5, QUICK(atanh(x))) \
    F(cosh, cosh(x), exact(mpfr_cosh, x), .ulps = 4, QUICK(cosh(x))) \
    F(sinh, sinh(x), exact(mpfr_sinh, x), .ulps = 4, QUICK(sinh(x))) \
    F(tanh, tanh(x), exact(mpfr_tanh, x), .ulps = 5, QUICK(tanh(x))) \
    F(exp, exp(x), exact(mpfr_exp, x), .ulps = 3, QUICK(exp(x))) \
    F(exp2, exp2(x), exact(mpfr_exp2, x), .ulps = 3, QUICK(exp2(x))) \
    F(exp10, exp10(x), exact(mpfr_exp10, x), .ulps = 3, QUICK(exp10(x))) \
    F(expm1, expm1(x), exact(mpfr_expm1, x), .ulps = 3, QUICK(expm1(x))) \
    F(log, log(x), exact(mpfr_log, x), .ulps = 3, QUICK(log(x))) \
    F(log2, log2(x), exact(mpfr_log2, x), .ulps = 3, QUICK(log2(x))) \
    F(log10, log10(x), exact(mpfr_log10, x), .ulps = 3, QUICK(log10(x))) \
    F(log1p, log1p(x), exact(mpfr_log1p, x), .ulps = 2, QUICK(log1p(x)))

#define POWERS(F) \
    F(cbrt, cbrt(x), exact(mpfr_cbrt, x), .ulps = 2, QUICK(cbrt(x))) \
    F(divide, x / y, exact(mpfr_div, x, y), .gpuUlps = 2.5) \
    F(hypot, hypot(x, y), exact(mpfr_hypot, x, y), .ulps = 4) \
    F(pow, pow(x, y), exact(mpfr_pow, x, y), .ulps = 16) \
    F(pown, pown(x, n), exact(mpfr_pow_si, x, n), .ulps = 16) \
    F(to_the_12, pow(x, (T)12), exact(mpfr_pow_si, x, 12), .ulps = 16) \
    F(to_the_minus_5, pown(x, -5), exact(mpfr_pow_si, x, -5), .ulps = 16) \
    F(to_the_minus_6, pow(x, (T)-6), exact(mpfr_pow_si, x, -6), .ulps = 16) \
    F(of_signalling_nan, pown(SIGNALLING_NAN, n), n == 0 ? 1.0L : NAN) \
    F(powr, powr(x, y), std::isnan(y) ? y : exact(mpfr_powr, x, y), .ulps = 16) \
    F(rootn, rootn(x, n), exact(mpfr_rootn_si, x, n), .ulps = 16) \
    F(rsqrt, rsqrt(x), x == 0 ? 1 / x : exact(mpfr_rec_sqrt, x), .ulps = 2, QUICK(1 / sqrt(x))) \
    F(sqrt, sqrt(x), exact(mpfr_sqrt, x), .gpuUlps = 3, QUICK(sqrt(x)))

// OpenCL sets no limit for lgamma. Below 0 it is a difference that cancels, so its error is absolute there.
#define SPECIAL(F) \
    F(erf, erf(x), exact(mpfr_erf, x), .ulps = 16, QUICK(erf(x))) \
    F(erfc, erfc(x), exact(mpfr_erfc, x), .ulps = 16, QUICK(erfc(x))) \
    F(lgamma, lgamma(fabs(x)), exact(mpfr_lngamma, fabsl(x)), .ulps = 16, QUICK(logGamma(fabs(x)))) \
    F(lgamma_r, lgamma_r(x, &n), exact(mpfrLogGamma, x), .ulps = 16, .leastScale = 4, QUICK(logGamma(x))) \
    F(lgamma_r_sign, (lgamma_r(x, &n), n), onlyIf(std::isfinite(x), signOfGamma(x))) \
    F(tgamma, tgamma(x), exact(mpfr_gamma, x), .ulps = 16, QUICK(tgamma(x)))

#define PARTS(F) \
    F(ceil, ceil(x), ceill(x), QUICK(ceil(x))) \
    F(floor, floor(x), floorl(x), QUICK(floor(x))) \
    F(rint, rint(x), rintl(x), QUICK(rint(x))) \
    F(round, round(x), roundl(x), QUICK(round(x))) \
    F(trunc, trunc(x), truncl(x), QUICK(trunc(x))) \
    F(fract, fract(x, &second), fraction(x, format.next(1, 0)), QUICK(fraction(x, 0x1.fffffep-1))) \
    F(fract_whole, (fract(x, &second), second), floorl(x), QUICK(floor(x))) \
    F(modf, modf(x, &second), signedFraction(x), QUICK(signedFraction(x))) \
    F(modf_whole, (modf(x, &second), second), truncl(x), QUICK(trunc(x))) \
    F(frexp, frexp(x, &n), significandOf(x), QUICK(significandOf(x))) \
    F(frexp_exponent, (frexp(x, &n), n), exponentOf(x), QUICK(exponentOf(x))) \
    F(ilogb, (n = ilogb(x), n == FP_ILOGB0 ? -INFINITY : n == INT_MAX ? INFINITY : n), \
      std::isnan(x) ? INFINITY : logbl(x), QUICK(std::isnan(x) ? INFINITY : logb(x))) \
    F(logb, logb(x), logbl(x), QUICK(logb(x))) \
    F(ldexp, ldexp(x, n), exact(mpfr_mul_2si, x, n)) \
    F(nextafter, nextafter(x, y), format.next(x, y)) \
    F(fmod, fmod(x, y), exact(mpfr_fmod, x, y)) \
    F(frem, FREM(x, y), exact(mpfr_fmod, x, y)) \
    F(remainder, remainder(x, y), exact(mpfr_remainder, x, y)) \
    F(remquo, remquo(x, y, &n), exact(mpfr_remainder, x, y)) \
    F(remquo_quotient, (remquo(x, y, &n), n % 128), quotientOf(x, y) % 128)

#define COMMON(F) \
    F(clamp, clamp(x, y, z), onlyIf(y <= z, fminl(fmaxl(x, y), z)), .anyZero = true) \
    F(copysign, copysign(x, y), copysignl(x, y)) \
    F(degrees, degrees(x), x * 180 / M_PIl, .ulps = 2, QUICK(x * 180 / M_PI)) \
    F(fabs, fabs(x), fabsl(x), QUICK(fabs(x))) \
    F(fdim, fdim(x, y), x <= y ? 0 : exact(mpfr_sub, x, y)) \
    F(fma, fma(x, y, z), exact(mpfr_fma, x, y, z)) \
    F(fmax, fmax(x, y), fmaxl(x, y), .anyZero = true) \
    F(fmin, fmin(x, y), fminl(x, y), .anyZero = true) \
    F(mad, mad(x, y, z), onlyIf(format.round(x * y) == exact(mpfr_mul, x, y), exact(mpfr_fma, x, y, z)), .ulps = 1) \
    F(max, max(x, y), onlyIf(std::isfinite(x + y), std::max(x, y)), .anyZero = true) \
    F(maxmag, maxmag(x, y), fabsl(x) > fabsl(y) ? x : fabsl(y) > fabsl(x) ? y : fmaxl(x, y), .anyZero = true) \
    F(min, min(x, y), onlyIf(std::isfinite(x + y), std::min(x, y)), .anyZero = true) \
    F(minmag, minmag(x, y), fabsl(x) < fabsl(y) ? x : fabsl(y) < fabsl(x) ? y : fminl(x, y), .anyZero = true) \
    F(mix, mix(x, y, z), onlyIf(fabsl(x) + fabsl(y) <= 8 && z >= 0 && z <= 1, x + (y - x) * z), \
      .ulps = 2, .leastScale = 8, .anyZero = true) \
    F(nan, nan((BITS)n), NAN) \
    F(radians, radians(x), x * M_PIl / 180, .ulps = 2, QUICK(x * M_PI / 180)) \
    F(sign, sign(x), signOf(x), QUICK(signOf(x))) \
    F(smoothstep, smoothstep(y, z, x), onlyIf(y < z && z - y < 1e4 && !std::isnan(x), smoothStep(y, z, x)), \
      .ulps = 16, .leastScale = 1, .anyZero = true) \
    F(step, step(y, x), x < y ? 0 : 1) \
    F(classes, isnan(x) + 2 * isinf(x) + 4 * isfinite(x) + 8 * isnormal(x) + 16 * signbit(x), classesOf(x, format)) \
    F(relations, isless(x, y) + 2 * isequal(x, y) + 4 * islessgreater(x, y) + 8 * isunordered(x, y), \
      (x < y) + 2 * (x == y) + 4 * std::islessgreater(x, y) + 8 * std::isunordered(x, y)) \
    F(vector_fract_whole, (fract((T3)(y, z, x), &seconds), seconds.s2), floorl(x)) \
    F(vector_frexp_exponent, (frexp((T3)(y, z, x), &integers), integers.s2), exponentOf(x)) \
    F(vector_ldexp, ldexp((T3)(y, x, z), n).s1, exact(mpfr_mul_2si, x, n))

// These exist for float alone. OpenCL sets no limits for the native_ forms, which are tried on ordinary numbers.
#define NATIVE(F, name, operands, reference) \
    F(native_##name, native_##name operands, onlyIf(x > 0.1 && x < 1.5 && y > 0.1 && y < 4, reference), \
      .ulps = 8192, .leastScale = 1)
#define ROUGH_FORMS(F, name, operands, reference) \
    F(half_##name, half_##name operands, reference, .ulps = 8192) NATIVE(F, name, operands, reference)
#define ROUGH(F) \
    ROUGH_FORMS(F, cos, (x), exact(mpfr_cos, x)) \
    ROUGH_FORMS(F, divide, (x, y), x / y) \
    ROUGH_FORMS(F, exp, (x), exact(mpfr_exp, x)) \
    ROUGH_FORMS(F, exp2, (x), exact(mpfr_exp2, x)) \
    ROUGH_FORMS(F, exp10, (x), exact(mpfr_exp10, x)) \
    ROUGH_FORMS(F, log, (x), exact(mpfr_log, x)) \
    ROUGH_FORMS(F, log2, (x), exact(mpfr_log2, x)) \
    ROUGH_FORMS(F, log10, (x), exact(mpfr_log10, x)) \
    ROUGH_FORMS(F, powr, (x, y), std::isnan(y) ? y : exact(mpfr_powr, x, y)) \
    ROUGH_FORMS(F, recip, (x), 1 / x) \
    ROUGH_FORMS(F, rsqrt, (x), 1 / sqrtl(x)) \
    ROUGH_FORMS(F, sin, (x), exact(mpfr_sin, x)) \
    ROUGH_FORMS(F, sqrt, (x), sqrtl(x)) \
    ROUGH_FORMS(F, tan, (x), exact(mpfr_tan, x))

#define GROUPS_OF_EVERY_TYPE(G) G(TRIGONOMETRIC) G(EXPONENTIAL) G(POWERS) G(SPECIAL) G(PARTS) G(COMMON)
#define ALL_GROUPS(G) GROUPS_OF_EVERY_TYPE(G) G(ROUGH)
// clang-format on

/// How many arguments each function gets as constants.
#define CONSTANT_CASES 10
