// Gives libclc's functions the names under which the compiler looks for them:
// nadir_<OpenCL.std instruction>_<type of the first operand>. Vectors are split into these scalar calls,
// except by the geometric functions.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define UNARY(T, S, name, function) T nadir_##name##_##S(T x) { return function(x); }
#define BINARY(T, S, name, function) T nadir_##name##_##S(T x, T y) { return function(x, y); }
#define TERNARY(T, S, name, function) T nadir_##name##_##S(T x, T y, T z) { return function(x, y, z); }
#define WITH(T, S, name, U) T nadir_##name##_##S(T x, U y) { return name(x, y); }

#define F1(name) UNARY(float, f32, name, name) UNARY(double, f64, name, name)
#define F2(name) BINARY(float, f32, name, name) BINARY(double, f64, name, name)
#define F3(name) TERNARY(float, f32, name, name) TERNARY(double, f64, name, name)

F1(acos) F1(acosh) F1(acospi) F1(asin) F1(asinh) F1(asinpi) F1(atan) F1(atanh) F1(atanpi) F1(cbrt) F1(ceil)
F1(cos) F1(cosh) F1(cospi) F1(degrees) F1(erf) F1(exp) F1(exp2) F1(exp10) F1(expm1) F1(fabs)
F1(floor) F1(lgamma) F1(log) F1(log2) F1(log10) F1(log1p) F1(logb) F1(radians) F1(rint) F1(round) F1(sign)
F1(sin) F1(sinh) F1(sinpi) F1(tan) F1(tanh) F1(tanpi) F1(trunc)
F2(atan2) F2(atan2pi) F2(copysign) F2(fdim) F2(fmax) F2(fmin) F2(fmod) F2(hypot) F2(maxmag) F2(minmag)
F2(nextafter) F2(pow) F2(powr) F2(remainder) F2(step)
F3(fma) F3(mad) F3(mix) F3(smoothstep)

// libclc's erfc rounds x * x + 0.5625, which costs up to 64 ulps where that sum passes 16, 32 or 64.
float nadir_erfc_f32(float x) {
    bool passes = (x > 3.92f && x < 4) || (x > 5.6f && x < 5.66f) || (x > 7.96f && x < 8);
    return passes ? (float)erfc((double)x) : erfc(x);
}
UNARY(double, f64, erfc, erfc)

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

#define SQRT(x) __builtin_elementwise_sqrt(x)
#define RSQRT(x) (1 / SQRT(x))
#define RECIP(x) (1 / (x))
#define DIVIDE(x, y) ((x) / (y))

#define GEOMETRIC(T, V, S)                                         \
    T nadir_length_##S(V p) { return length(p); }                  \
    T nadir_distance_##S(V p, V q) { return distance(p, q); }      \
    UNARY(V, S, normalize, normalize)

// libclc's ldexp makes a number of a NaN, and its first roots flush the least normal numbers.
#define FLOATING(T, S)                                                            \
    UNARY(T, S, sqrt, SQRT) UNARY(T, S, rsqrt, RSQRT)                             \
    UNARY(T, S, recip, RECIP) BINARY(T, S, divide, DIVIDE)                        \
    BINARY(T, S, fmax_common, fmax) BINARY(T, S, fmin_common, fmin)               \
    TERNARY(T, S, fclamp, clamp)                                                  \
    WITH(T, S, pown, int)                                                         \
    T nadir_ldexp_##S(T x, int n) { return isfinite(x) ? ldexp(x, n) : x; }       \
    T nadir_rootn_##S(T x, int n) { return n == 1 ? x : n == -1 ? 1 / x : rootn(x, n); } \
    WITH(T, S, fract, T *) WITH(T, S, modf, T *) WITH(T, S, sincos, T *)          \
    WITH(T, S, frexp, int *) WITH(T, S, lgamma_r, int *)                          \
    T nadir_remquo_##S(T x, T y, int *quotient) { return remquo(x, y, quotient); } \
    int nadir_ilogb_##S(T x) { return ilogb(x); }                                 \
    GEOMETRIC(T, T, S) GEOMETRIC(T, T##2, S##x2)                                  \
    GEOMETRIC(T, T##3, S##x3) GEOMETRIC(T, T##4, S##x4)                           \
    BINARY(T##3, S##x3, cross, cross) BINARY(T##4, S##x4, cross, cross)

FLOATING(float, f32)
FLOATING(double, f64)
float nadir_nan_i32(uint code) { return nan(code); }
double nadir_nan_i64(ulong code) { return nan(code); }

// Halves come and go as floats, and use the functions for float. For these few that would be wrong.
float nadir_nan_i16(ushort code) { return NAN; }
double nadir_fma_f16(float x, float y, float z) { return (double)x * y + z; }
float nadir_fract_f16(float x, float *whole) {
    float part = fract(x, whole);
    return part > 0x1.ffcp-1f ? 0x1.ffcp-1f : part;
}
float nadir_nextafter_f16(float x, float y) {
    if (isnan(x) || isnan(y) || x == y)
        return x == y ? y : x + y;
    if (x == 0)
        return copysign(0x1p-24f, y);
    float from = fmin(fabs(x), 0x1p16f);
    bool grows = (x < y) == (x > 0);
    float step = ldexp(1.0f, max(ilogb(grows ? from : 0.9999f * from), -14) - 10);
    return copysign(grows ? from + step : from - step, x);
}

#define MAD_HI(x, y, z) (mul_hi(x, y) + (z))

#define WITH_SIGN(T, S, prefix)                                                   \
    UNARY(T, S, prefix##abs, abs) BINARY(T, S, prefix##abs_diff, abs_diff)        \
    BINARY(T, S, prefix##add_sat, add_sat) BINARY(T, S, prefix##sub_sat, sub_sat) \
    BINARY(T, S, prefix##hadd, hadd) BINARY(T, S, prefix##rhadd, rhadd)           \
    BINARY(T, S, prefix##max, max) BINARY(T, S, prefix##min, min)                 \
    BINARY(T, S, prefix##mul_hi, mul_hi) TERNARY(T, S, prefix##clamp, clamp)      \
    TERNARY(T, S, prefix##mad_hi, MAD_HI) TERNARY(T, S, prefix##mad_sat, mad_sat)

#define CTZ(x) __builtin_ctzg(x, (int)(8 * sizeof(x)))

#define INTEGER(T, S)                                                             \
    WITH_SIGN(T, S, s_) WITH_SIGN(u##T, S, u_)                                    \
    UNARY(u##T, S, clz, clz) UNARY(u##T, S, ctz, CTZ)                             \
    UNARY(u##T, S, popcount, popcount) BINARY(u##T, S, rotate, rotate)

#define UPSAMPLE(Wide, T, S)                                                      \
    Wide nadir_s_upsample_##S(T high, u##T low) { return upsample(high, low); }   \
    u##Wide nadir_u_upsample_##S(u##T high, u##T low) { return upsample(high, low); }

INTEGER(char, i8) INTEGER(short, i16) INTEGER(int, i32) INTEGER(long, i64)
UPSAMPLE(short, char, i8) UPSAMPLE(int, short, i16) UPSAMPLE(long, int, i32)
BINARY(int, i32, s_mul24, mul24) BINARY(uint, i32, u_mul24, mul24)
TERNARY(int, i32, s_mad24, mad24) TERNARY(uint, i32, u_mad24, mad24)
