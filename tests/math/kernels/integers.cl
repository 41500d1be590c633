// Each kernel writes RESULTS words for each triple of arguments, in the order of integer_test.cpp.

#include "types.h"

#define RESULTS 20

#define DEFINE_UPSAMPLE(T, U) \
    static inline __attribute__((overloadable)) ulong join(T x, T y) { return bits(upsample(x, (U)y)); }
DEFINE_UPSAMPLE(char, uchar) DEFINE_UPSAMPLE(uchar, uchar) DEFINE_UPSAMPLE(short, ushort)
DEFINE_UPSAMPLE(ushort, ushort) DEFINE_UPSAMPLE(int, uint) DEFINE_UPSAMPLE(uint, uint)
static inline __attribute__((overloadable)) ulong join(long x, long y) { return 0; }
static inline __attribute__((overloadable)) ulong join(ulong x, ulong y) { return 0; }

#define KERNELS(T, U)                                                                                            \
    static inline __attribute__((always_inline)) void apply_##T(global ulong *out, T x, T y, T z) {              \
        *out++ = bits(abs(x));           *out++ = bits(abs_diff(x, y));  *out++ = bits(add_sat(x, y));           \
        *out++ = bits(sub_sat(x, y));    *out++ = bits(hadd(x, y));      *out++ = bits(rhadd(x, y));             \
        *out++ = bits(max(x, y));        *out++ = bits(min(x, y));       *out++ = bits(clamp(x, y, z));          \
        *out++ = bits(mul_hi(x, y));     *out++ = bits(mad_hi(x, y, z)); *out++ = bits(mad_sat(x, y, z));        \
        *out++ = bits(clz(x));           *out++ = bits(ctz(x));          *out++ = bits(popcount(x));             \
        *out++ = bits(rotate(x, y));     *out++ = join(x, y);                                                    \
        *out++ = bits(mad_sat((T##2)(z, x), (T##2)y, (T##2)(x, z)).y);                                           \
        *out++ = (T)-1 < 0 ? bits(mul24((int)x, (int)y)) : bits(mul24((uint)x, (uint)y));                        \
        *out++ = (T)-1 < 0 ? bits(mad24((int)x, (int)y, (int)z)) : bits(mad24((uint)x, (uint)y, (uint)z));       \
    }                                                                                                            \
    kernel void integers_##T(global ulong *out, global const ulong *in) {                                        \
        size_t i = get_global_id(0);                                                                             \
        apply_##T(out + RESULTS * i, in[3 * i], in[3 * i + 1], in[3 * i + 2]);                                   \
    }                                                                                                            \
    kernel void constant_integers_##T(global ulong *out, global ulong *in) {                                     \
        const U top = (U)1 << (8 * sizeof(T) - 1);                                                               \
        apply_##T(out, in[0] = top, in[1] = top, in[2] = top - 1);                                               \
        apply_##T(out + RESULTS, in[3] = 0, in[4] = top, in[5] = (U)-1);                                         \
        apply_##T(out + 2 * RESULTS, in[6] = (U)-1, in[7] = 0, in[8] = 5);                                       \
        apply_##T(out + 3 * RESULTS, in[9] = top - 1, in[10] = (U)-2, in[11] = top);                             \
        apply_##T(out + 4 * RESULTS, in[12] = 0x7fffff & (U)-1, in[13] = 0x7ffffe & (U)-1, in[14] = top - 1);    \
    }

INTEGER_TYPES(KERNELS)
