// The functions whose results are exact or are rounded once, and the common functions that are built from them.

F1(ceil, ceil(x)) F1(floor, floor(x)) F1(rint, rint(x)) F1(round, round(x)) F1(trunc, trunc(x))
F1(sign, sign(x)) F1(degrees, degrees(x)) F1(radians, radians(x))
F1(sqrt, SQRT(x)) F1(rsqrt, 1 / SQRT(x)) F1(recip, 1 / x) F2(divide, x / y)
F2(fdim, x <= y ? 0 : x - y) F2(step, step(x, y))
F2(fmax, fmax(x, y)) F2(fmax_common, fmax(x, y)) F2(maxmag, maxmag(x, y))
F2(fmin, fmin(x, y)) F2(fmin_common, fmin(x, y)) F2(minmag, minmag(x, y))
F3(fclamp, fmin(fmax(x, y), z)) F3(fma, fma(x, y, z)) F3(mad, mad(x, y, z))
F3(mix, mix(x, y, z)) F3(smoothstep, smoothstep(x, y, z))

// U has the size of T, and NAME is the prefix of its limits.
#define PARTS(T, U, S, NAME)                                                                          \
    /* n is the exponent of a normal number. */                                                       \
    static T twoToThe_##S(int n) { return as_##T((U)(n + NAME##_MAX_EXP - 1) << (NAME##_MANT_DIG - 1)); } \
                                                                                                      \
    T nadir_frexp_##S(T x, int *exponent) {                                                           \
        const U field = as_##U((T)INFINITY);                                                          \
        bool isDenormal = fabs(x) < NAME##_MIN, isOrdinary = isfinite(x) && x != 0;                   \
        U bits = as_##U(isDenormal ? x * twoToThe_##S(NAME##_MANT_DIG) : x);                          \
        int biased = (bits & field) >> (NAME##_MANT_DIG - 1);                                         \
        *exponent = isOrdinary ? biased + 2 - NAME##_MAX_EXP - (isDenormal ? NAME##_MANT_DIG : 0) : 0; \
        return isOrdinary ? as_##T((bits & ~field) | as_##U((T)0.5)) : x;                             \
    }                                                                                                 \
    /* The first product is exact, so a denormal result is rounded only once. */                      \
    T nadir_ldexp_##S(T x, int n) {                                                                   \
        const int reach = NAME##_MAX_EXP + 2 * NAME##_MANT_DIG;                                       \
        int exponent;                                                                                 \
        T significand = nadir_frexp_##S(x, &exponent);                                                \
        exponent = clamp(exponent + clamp(n, -2 * reach, 2 * reach), -reach, reach);                  \
        return significand * twoToThe_##S(exponent >> 1) * twoToThe_##S(exponent - (exponent >> 1));  \
    }                                                                                                 \
    int nadir_ilogb_##S(T x) {                                                                        \
        int exponent;                                                                                 \
        nadir_frexp_##S(x, &exponent);                                                                \
        return x == 0 ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : isinf(x) ? INT_MAX : exponent - 1;       \
    }                                                                                                 \
    UNARY(T, S, logb, x == 0 ? -INFINITY : isfinite(x) ? nadir_ilogb_##S(x) : x * x)                  \
                                                                                                      \
    T nadir_modf_##S(T x, T *whole) {                                                                 \
        *whole = trunc(x);                                                                            \
        return copysign(isinf(x) ? 0 : x - *whole, x);                                                \
    }                                                                                                 \
    T nadir_fract_##S(T x, T *whole) {                                                                \
        *whole = floor(x);                                                                            \
        T part = x - *whole;                                                                          \
        return x == 0 || isinf(x) ? copysign(0, x) : part == 1 ? 1 - NAME##_EPSILON / 2 : part;       \
    }                                                                                                 \
    /* Neighbouring magnitudes have neighbouring bit patterns. */                                     \
    T nadir_nextafter_##S(T x, T y) {                                                                 \
        T next = x == 0 ? copysign(as_##T((U)1), y) : as_##T(as_##U(x) + ((x < y) == (x > 0) ? 1 : -1)); \
        return isunordered(x, y) ? x + y : x == y ? y : next;                                         \
    }

PARTS(float, uint, f32, FLT)
PARTS(double, ulong, f64, DBL)

float nadir_nan_i32(uint code) { return as_float(0x7fc00000 | (code & 0x3fffff)); }
double nadir_nan_i64(ulong code) { return as_double(0x7ff8000000000000 | (code & 0x7ffffffffffff)); }

// Long division of magnitudes, 48 bits at a time. It returns the remainder, and the low bits of the quotient,
// which is rounded down. Each digit is rounded to nearest, so that the rest is smaller than the divisor and a
// multiple of its last place: the fma is exact.
static double divideMagnitudes(double x, double y, uint *quotient) {
    *quotient = 0;
    if (!isfinite(x) || isnan(y) || y == 0)
        return NAN;
    if (fabs(x) < fabs(y))
        return fabs(x);
    int top, bottom;
    double rest = nadir_frexp_f64(fabs(x), &top), divisor = nadir_frexp_f64(fabs(y), &bottom);
    int left = top - bottom;
    ulong digits = 0;
    do {
        int shift = min(left, 48);
        rest *= twoToThe_f64(shift);
        // This sum rounds the digit to an integer, and holds it in its low bits.
        double biased = rest / divisor + 0x1.8p52;
        rest = fma(0x1.8p52 - biased, divisor, rest);
        digits = (digits << shift) + as_ulong(biased);
        left -= shift;
    } while (left > 0);
    *quotient = digits - (rest < 0);
    return nadir_ldexp_f64(rest < 0 ? rest + divisor : rest, bottom);
}

double nadir_fmod_f64(double x, double y) {
    uint quotient;
    return copysign(divideMagnitudes(x, y, &quotient), x);
}

double nadir_remquo_f64(double x, double y, int *quotient) {
    uint whole;
    double below = divideMagnitudes(x, y, &whole), above = fabs(y) - below;
    bool roundsUp = above < below || (above == below && whole % 2 != 0);
    int lowBits = (whole + roundsUp) % 128;
    *quotient = signbit(x) == signbit(y) ? lowBits : -lowBits;
    return (roundsUp ? -above : below) * copysign(1.0, x);
}

double nadir_remainder_f64(double x, double y) {
    int quotient;
    return nadir_remquo_f64(x, y, &quotient);
}

BINARY(float, f32, fmod, nadir_fmod_f64(x, y))
BINARY(float, f32, remainder, nadir_remainder_f64(x, y))
float nadir_remquo_f32(float x, float y, int *quotient) { return nadir_remquo_f64(x, y, quotient); }
