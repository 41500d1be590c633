// libclc's approximations, corrected where they miss OpenCL's limits or special cases.

#define AS_IS(name) F1(name, name(x))
// These keep the sign of a zero, which several of libclc's lose.
#define THROUGH_ZERO(name) F1(name, x == 0 ? x : name(x))

AS_IS(acos) AS_IS(acosh) AS_IS(acospi) AS_IS(cos) AS_IS(cosh) AS_IS(exp10)
AS_IS(log) AS_IS(log2) AS_IS(log10)
THROUGH_ZERO(asin) THROUGH_ZERO(asinh) THROUGH_ZERO(asinpi) THROUGH_ZERO(atan) THROUGH_ZERO(atanh)
THROUGH_ZERO(atanpi) THROUGH_ZERO(cbrt) THROUGH_ZERO(erf) THROUGH_ZERO(expm1) THROUGH_ZERO(log1p)
THROUGH_ZERO(sin) THROUGH_ZERO(sinh) THROUGH_ZERO(tan) THROUGH_ZERO(tanh)
F2(atan2, atan2(x, y)) F2(atan2pi, atan2pi(x, y)) F2(hypot, hypot(x, y)) F2(pow, pow(x, y)) F2(powr, powr(x, y))

#define CORRECTED(T, S)                                                                               \
    /* OpenCL prescribes the signs of these zeros. */                                                 \
    UNARY(T, S, cospi, cospi(x) + 0)                                                                  \
    T nadir_sinpi_##S(T x) {                                                                          \
        T sine = sinpi(x);                                                                            \
        return sine == 0 ? copysign(0, x) : sine;                                                     \
    }                                                                                                 \
    T nadir_tanpi_##S(T x) {                                                                          \
        T tangent = tanpi(x);                                                                         \
        return tangent == 0 ? copysign(0, fabs(x) >= 1 && x / 2 != rint(x / 2) ? -x : x) : tangent;   \
    }                                                                                                 \
    T nadir_sincos_##S(T x, T *cosine) {                                                              \
        T sine = sincos(x, cosine);                                                                   \
        return x == 0 ? x : sine;                                                                     \
    }                                                                                                 \
    T nadir_pown_##S(T x, int n) { return pown(x, n); }                                               \
    T nadir_rootn_##S(T x, int n) { return n == 1 ? x : n == -1 ? 1 / x : rootn(x, n); }              \
    /* The reflection of a tiny negative number would overflow, and lgamma is even there. */          \
    UNARY(T, S, lgamma, isinf(x) ? INFINITY : lgamma(x > -0x1p-60f ? fabs(x) : x))                    \
    T nadir_lgamma_r_##S(T x, int *sign) {                                                            \
        T whole = floor(x);                                                                           \
        *sign = x > 0 ? 1 : x == whole ? 0 : whole / 2 == floor(whole / 2) ? 1 : -1;                  \
        return nadir_lgamma_##S(x);                                                                   \
    }

CORRECTED(float, f32)
CORRECTED(double, f64)

// libclc's exp and exp2 flush a denormal float. The sum is exact wherever the result is not 0.
#define SCALED(name, underflowsBelow, ofMinus64)                                                      \
    float nadir_##name##_f32(float x) {                                                               \
        bool isDenormal = x < underflowsBelow;                                                        \
        return name(isDenormal ? x + 64 : x) * (isDenormal ? ofMinus64 : 1);                          \
    }                                                                                                 \
    UNARY(double, f64, name, name(x))

SCALED(exp, -87.33f, 1.6038108905e-28f)
SCALED(exp2, -126, 0x1p-64f)

// libclc's erfc rounds x * x + 0.5625, which costs up to 64 ulps where that sum passes 16, 32 or 64. From
// 9.19 on it flushes denormal results.
float nadir_erfc_f32(float x) {
    bool misses = (x > 3.92f && x < 4) || (x > 5.6f && x < 5.66f) || (x > 7.96f && x < 8) || (x > 9 && x < 11);
    return misses ? (float)erfc((double)x) : erfc(x);
}
UNARY(double, f64, erfc, erfc(x))

// libclc's tgamma is exp(lgamma(x)), which is accurate only where lgamma is small. The recurrence leads there.
double nadir_tgamma_f64(double x) {
    if (!(x < 172))
        return x * INFINITY;
    if (x < 0 && x == rint(x))
        return NAN;
    if (x < -200)
        return floor(x / 2) * 2 == floor(x) ? 0.0 : -0.0;
    bool rising = x < 1;
    double scale = fabs(x) > 100 ? 0x1p-400 : 1, product = scale, error = 0;
    while (rising ? x < 1 : x > 2) {
        double factor = rising ? x++ : --x, rounded = product * factor;
        error = fma(error, factor, fma(product, factor, -rounded));
        product = rounded;
    }
    product = isnormal(product) ? product + error : product;
    return rising ? exp(lgamma(x)) / product * scale : exp(lgamma(x)) * product / scale;
}
float nadir_tgamma_f32(float x) { return nadir_tgamma_f64(x); }
