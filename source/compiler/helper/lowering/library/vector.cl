// Math for vectors on a CPU that has fused multiply-adds: no tables or calls. A quick form gives a NaN for the arguments
// that it leaves to a slower one.
// The polynomials are Chebyshev fits. scripts/check-math holds the results to OpenCL's limits.

#pragma OPENCL FP_CONTRACT OFF
#define FMA __builtin_elementwise_fma

#define BASICS(T, S)                                                      \
    static T horner_##S(T x, int count, const T *coefficients) {          \
        T sum = coefficients[0];                                          \
        _Pragma("unroll") for (int i = 1; i < count; i++)                 \
            sum = FMA(sum, x, coefficients[i]);                           \
        return sum;                                                       \
    }                                                                     \
    /* Both values are computed, so this makes no branch. */              \
    static T pick_##S(bool test, T then, T otherwise) {                   \
        return test ? then : otherwise;                                   \
    }                                                                     \
    /* A NaN stays one. */                                                \
    static T limit_##S(T x, T least, T most) {                            \
        x = x < least ? least : x;                                        \
        return x > most ? most : x;                                       \
    }
BASICS(float, f32)
BASICS(double, f64)
// The coefficients start with that of the highest power.
#define POLYNOMIAL(T, S, x, ...) ({ const T all[] = {__VA_ARGS__}; horner_##S(x, sizeof all / sizeof(T), all); })

// Adding one of these rounds a number to an integer, which the low bits then hold.
#define ROUNDER_F32 0x1.8p23f
#define ROUNDER_F64 0x1.8p52

// Multiplies by 2^n in two steps, so that the result may be subnormal or overflow. An underflow is slow on some
// CPUs, and kernels meet many in the tails of a Gaussian. So `isZero` avoids it.
static float scale_f32(float x, float rounded_n, bool isZero) {
    uint twice = as_uint(rounded_n) + 2 * 127, first = twice >> 1;
    return x * as_float(first << 23) * (isZero ? 0 : as_float((twice - first) << 23));
}

static double scale_f64(double x, double rounded_n, bool isZero) {
    ulong twice = as_ulong(rounded_n) + 2 * 1023, first = twice >> 1;
    return x * as_double(first << 52) * (isZero ? 0 : as_double((twice - first) << 52));
}

float nadir_vector_exp_f32(float given) {
    float x = limit_f32(given, -105, 89), rounded = FMA(x, M_LOG2E_F, ROUNDER_F32), n = rounded - ROUNDER_F32;
    float r = FMA(n, 1.90465430e-9f, FMA(n, -M_LN2_F, x));
    float tail = POLYNOMIAL(float, f32, r, 0.00139269268f, 0.00836377405f, 0.0416665487f, 0.166665733f, 0.5f, 1);
    return scale_f32(FMA(tail, r, 1.0f), rounded, given < -105);
}

// Of a number within about half of log(2) of 0.
static double exp_near_zero(double r) {
    return POLYNOMIAL(double, f64, r, 2.510134692835034e-08, 2.7621338669142925e-07, 2.75572664186123e-06,
                      2.4801518641395993e-05, 0.00019841269864380513, 0.0013888888918939168, 0.008333333333329793,
                      0.04166666666662064, 0.16666666666666669, 0.5000000000000001, 1, 1);
}

#define LN2_REST 2.3190468138462996e-17

double nadir_vector_exp_f64(double given) {
    double x = limit_f64(given, -746, 710), rounded = FMA(x, M_LOG2E, ROUNDER_F64), n = rounded - ROUNDER_F64;
    return scale_f64(exp_near_zero(FMA(n, -LN2_REST, FMA(n, -M_LN2, x))), rounded, given < -746);
}

// Of x * (factor + rest), where `rest` need not be small beside 1 / x.
static double exp_of_product(double x, double factor, double rest) {
    double high = x * factor, low = FMA(x, rest, FMA(x, factor, -high)), sum = high + low;
    double rounded = FMA(limit_f64(sum, -746, 712), M_LOG2E, ROUNDER_F64), n = rounded - ROUNDER_F64;
    double r = limit_f64(FMA(n, -M_LN2, high) + FMA(n, -LN2_REST, low), -1, 1);
    return scale_f64(exp_near_zero(r), rounded, sum < -746);
}

double nadir_vector_exp2_f64(double given) {
    double x = limit_f64(given, -1077, 1025), rounded = x + ROUNDER_F64;
    return scale_f64(exp_near_zero((x - (rounded - ROUNDER_F64)) * M_LN2), rounded, given < -1077);
}

float nadir_vector_expm1_f32(float given) {
    float x = limit_f32(given, -20, 89), rounded = FMA(x, M_LOG2E_F, ROUNDER_F32), n = rounded - ROUNDER_F32;
    float r = FMA(n, 1.90465430e-9f, FMA(n, -M_LN2_F, x));
    float tail = POLYNOMIAL(float, f32, r, 0.000198919806f, 0.00139345415f, 0.00833331048f, 0.0416664556f, 0.166666672f, 0.5f);
    // Half of 2^n never overflows.
    float small = FMA(r * r, tail, r), halved = as_float((as_uint(rounded) + 126) << 23);
    return pick_f32(__builtin_fabsf(x) < 0x1p-30f, x, 2 * FMA(small, halved, halved - 0.5f));
}

// Of a number within about a half of 0.
static float exp2_near_zero(float r) {
    return POLYNOMIAL(float, f32, r, 0.000154541616f, 0.0013392017f, 0.00961808022f, 0.0555035509f, 0.240226507f, M_LN2_F, 1);
}

// Of high + low, where `low` need not be small beside 1.
static float exp2_of_sum(float high, float low) {
    float sum = high + low, rounded = limit_f32(sum, -152, 130) + ROUNDER_F32;
    float r = limit_f32(high - (rounded - ROUNDER_F32) + low, -1, 1);
    return scale_f32(exp2_near_zero(r), rounded, sum < -152);
}

float nadir_vector_exp2_f32(float x) { return exp2_of_sum(x, -0.0f); }

float nadir_vector_exp10_f32(float given) {
    const float unit = M_LN10 * M_LOG2E, unitRest = M_LN10 * M_LOG2E - unit;
    float x = limit_f32(given, -50, 50), high = x * unit;
    return exp2_of_sum(high, FMA(x, unitRest, FMA(x, unit, -high)));
}

// A positive x is 2^exponent * (1 + result), and the second factor lies within a root of 2 of 1.
static float split_f32(float x, bool isSubnormal, float *exponent) {
    const uint least = as_uint(M_SQRT1_2_F);
    uint bits = as_uint(isSubnormal ? x * 0x1p23f : x) - least;
    *exponent = (float)((int)bits >> 23) - (isSubnormal ? 23 : 0);
    return as_float((bits & 0x7fffff) + least) - 1;
}

static double split_f64(double x, bool isSubnormal, double *exponent) {
    const ulong least = as_ulong(M_SQRT1_2);
    // The exponent goes through the low bits of a double, as AVX2 cannot convert a long.
    ulong bits = as_ulong(isSubnormal ? x * 0x1p52 : x) - least + (1024ul << 52);
    *exponent = as_double(bits >> 52 | as_ulong(0x1p52)) - (isSubnormal ? 0x1p52 + 1024 + 52 : 0x1p52 + 1024);
    return as_double((bits & 0xffffffffffffful) + least) - 1;
}

#define LOGARITHM(S, x, ordinary) pick_##S(x > 0, pick_##S(x < INFINITY, ordinary, x), x == 0 ? -INFINITY : NAN)

// Times `unit`, which is the sum of two floats.
static float log_in(float x, float unit, float unitRest, float ofTwo) {
    float exponent, f = split_f32(x, x < FLT_MIN, &exponent);
    float tail = f * POLYNOMIAL(float, f32, f, 0.0878726542f, -0.141596466f, 0.14834787f, -0.165884882f, 0.199720502f,
                                -0.250011474f, 0.333336711f, -0.49999997f);
    float small = unit == 1 ? FMA(f, tail, f) : FMA(f, unit, f * FMA(tail, unit, unitRest));
    float result = FMA(exponent, ofTwo, small);
    return LOGARITHM(f32, x, result);
}

float nadir_vector_log_f32(float x) { return log_in(x, 1, 0, M_LN2_F); }
float nadir_vector_log2_f32(float x) { return log_in(x, M_LOG2E_F, M_LOG2E - M_LOG2E_F, 1); }
float nadir_vector_log10_f32(float x) { return log_in(x, M_LOG10E_F, M_LOG10E - M_LOG10E_F, M_LN2 * M_LOG10E); }

// log(1 + f) is 2 atanh(s), with s = f / (2 + f).
double nadir_vector_log_f64(double x) {
    double exponent, f = split_f64(x, x < DBL_MIN, &exponent), s = f / (2 + f), z = s * s;
    double tail = POLYNOMIAL(double, f64, z, 0.14617807153417325, 0.15331611722055008, 0.1818289243253687,
                             0.22222211089379496, 0.28571428626253836, 0.3999999999989889, 0.666666666666667);
    double result = FMA(exponent, M_LN2, FMA(s, FMA(z, tail, -f), f));
    return LOGARITHM(f64, x, result);
}

// y * log2(x), as the sum of the result and `rest`. The logarithm is such a sum too, as y multiplies its error.
static float exponent_of_power(float x, bool isSubnormal, float y, float *rest) {
    const float unit = 2 * M_LOG2E_F, unitRest = 2 * (M_LOG2E - M_LOG2E_F);
    float exponent, f = split_f32(x, isSubnormal, &exponent), inverse = 1 / (2 + f), s = f * inverse, z = s * s;
    float sRest = FMA(-s, f, FMA(-2.0f, s, f)) * inverse;
    float tail = POLYNOMIAL(float, f32, z, 0.336604059f, 0.411900669f, 0.577079773f, 0.961796701f);
    float high = unit * s, whole = exponent + high;
    float low = FMA(s, FMA(z, tail, unitRest), FMA(sRest, FMA(unit, z, unit), FMA(unit, s, -high)));
    low += exponent - whole + high;
    float product = y * whole;
    *rest = FMA(y, low, FMA(y, whole, -product));
    return product;
}

// Of a positive x.
static float power(float x, float y) {
    // Beyond this limit, only 1 has a power that is neither 0 nor infinite.
    float low, high = exponent_of_power(x, x < FLT_MIN, limit_f32(y, -0x1p40f, 0x1p40f), &low);
    float result = exp2_of_sum(high, low);
    // Flipping the bits of the exponent swaps 0 and infinity.
    float atEdge = as_float(as_uint(x) ^ (((y < 0) & (x == x)) ? 0x7f800000 : 0));
    return pick_f32((x > 0) & (x < INFINITY), result, pick_f32((y < 0) | (y > 0), atEdge, NAN));
}

float nadir_vector_pow_f32(float x, float y) {
    float result = power(__builtin_fabsf(x), y), halved = y / 2;
    bool isWhole = __builtin_truncf(y) == y, isOdd = isWhole & (__builtin_truncf(halved) != halved);
    result = as_float(as_uint(result) | (isOdd ? as_uint(x) & 0x80000000 : 0));
    return pick_f32((y == 0) | (x == 1), 1, pick_f32(!isWhole & (x < 0) & (x > -INFINITY), NAN, result));
}

float nadir_vector_powr_f32(float x, float y) {
    float result = power(__builtin_fabsf(x), y);
    return pick_f32((x < 0) | ((x == 1) & (__builtin_fabsf(y) == INFINITY)), NAN, result);
}

// For a positive normal x and a normal result.
float nadir_vector_quick_pow_f32(float x, float y) {
    float low, high = exponent_of_power(x, false, y, &low), sum = high + low, rounded = sum + ROUNDER_F32;
    uint result = as_uint(exp2_near_zero(high - (rounded - ROUNDER_F32) + low)) + (as_uint(rounded) << 23);
    return pick_f32((x >= FLT_MIN) & (x < INFINITY) & (__builtin_fabsf(sum) < 125), as_float(result), NAN);
}

// For a positive normal x. The logarithm is 2s + 2s^3/3 + ..., and those two terms need more than a double.
double nadir_vector_quick_pow_f64(double x, double y) {
    double exponent, f = split_f64(x, false, &exponent), inverse = 1 / (2 + f), s = f * inverse, z = s * s, cube = s * z;
    double sRest = FMA(-s, f, FMA(-2.0, s, f)) * inverse, cubeRest = FMA(s, FMA(s, s, -z), FMA(s, z, -cube));
    double tail = POLYNOMIAL(double, f64, z, 0.1291471218397585, 0.1328586883754184, 0.1538557746330829, 0.1818180821092188,
                             0.22222222271326808, 0.2857142857133801, 0.4000000000000003, 3.700743415417188e-17);
    double high = FMA(cube, 2.0 / 3, 2 * s), low = FMA(cube, 2.0 / 3, 2 * s - high);
    low += FMA(cube, tail, FMA(cubeRest, 2.0 / 3, sRest * FMA(2.0, z, 2.0)));
    // This part of log(2) is short enough for an exact product.
    double ofExponent = exponent * 0x1.62e42fefa38p-1, whole = ofExponent + high;
    low += FMA(exponent, 0x1.ef35793c7673p-45, ofExponent - whole + high);
    return pick_f64((x >= DBL_MIN) & (x < INFINITY), exp_of_product(y, whole, low), NAN);
}

// A float holds every smaller power exactly.
float nadir_vector_pown_f32(float x, int n) {
    return n > -(1 << 24) && n < 1 << 24 ? nadir_vector_pow_f32(x, n) : pown(x, n);
}

// Of x - turns * pi. Bit 0 of `flips` says whether its sign changes.
static float sine(float x, float turns, uint flips) {
    float r = FMA(turns, 0x1.ee59dap-49f, FMA(turns, 0x1.777a5cp-24f, FMA(turns, -M_PI_F, x))), z = r * r;
    // The first coefficient is raised a little, so that the peak reaches 1.
    float tail = POLYNOMIAL(float, f32, z, -2.36e-08f, 2.75347679e-06f, -0.000198410635f, 0.00833333284f, -0.166666672f);
    return pick_f32(x < 0x1p17f, as_float(as_uint(limit_f32(FMA(r * z, tail, r), -1, 1)) ^ flips << 31), NAN);
}

float nadir_vector_quick_sin_f32(float given) {
    float x = __builtin_fabsf(given), rounded = FMA(x, M_1_PI_F, ROUNDER_F32);
    return sine(x, rounded - ROUNDER_F32, as_uint(rounded) ^ as_uint(given) >> 31);
}

float nadir_vector_quick_cos_f32(float given) {
    float x = __builtin_fabsf(given), rounded = FMA(x, M_1_PI_F, 0.5f) + ROUNDER_F32;
    return sine(x, rounded - ROUNDER_F32 - 0.5f, as_uint(rounded));
}

// A quotient that the type holds exactly is right or one too large, and either rest is exact.
#define FMOD(T, S, most)                                                                          \
    T nadir_vector_fmod_##S(T x, T y) {                                                           \
        T dividend = __builtin_elementwise_abs(x), divisor = __builtin_elementwise_abs(y);        \
        T quotient = __builtin_elementwise_trunc(dividend / divisor);                             \
        T rest = FMA(-quotient, divisor, dividend);                                               \
        if (!((quotient < most) & (divisor < INFINITY)))                                          \
            return nadir_fmod_##S(x, y);                                                          \
        return __builtin_elementwise_copysign(pick_##S(rest < 0, rest + divisor, rest), x);       \
    }
FMOD(float, f32, 0x1p24f)
FMOD(double, f64, 0x1p53)

#pragma OPENCL FP_CONTRACT DEFAULT
