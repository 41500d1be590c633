// Each kernel converts numbers of one type in every way, in the order of conversion_test.cpp. A number's results
// are a whole launch apart.

#include "types.h"

#define PUT(value) *out = bits(value), out += step;
#define IN_EACH_MODE(function) \
    PUT(function(x)) PUT(function##_rte(x)) PUT(function##_rtz(x)) PUT(function##_rtp(x)) PUT(function##_rtn(x))

#define TO_FLOATING IN_EACH_MODE(convert_half) IN_EACH_MODE(convert_float) IN_EACH_MODE(convert_double)
#define INTEGER_TO(T) PUT(convert_##T(x)) PUT(convert_##T##_sat(x))
#define FLOATING_TO(T) IN_EACH_MODE(convert_##T) IN_EACH_MODE(convert_##T##_sat)
#define TO_INTEGERS(F) F(char) F(uchar) F(short) F(ushort) F(int) F(uint) F(long) F(ulong)

#define KERNELS(T, TO_INTEGER, a, b, c, d)                                                               \
    static inline __attribute__((always_inline)) void apply_##T(global ulong *out, size_t step, T x) {   \
        TO_FLOATING TO_INTEGERS(TO_INTEGER)                                                              \
    }                                                                                                    \
    kernel void from_##T(global ulong *out, global const ulong *in) {                                    \
        apply_##T(out + get_global_id(0), get_global_size(0), T##_from(in[get_global_id(0)]));           \
    }                                                                                                    \
    kernel void constant_from_##T(global ulong *out, global ulong *in) {                                 \
        apply_##T(out, 4, T##_from(in[0] = bits((T)(a))));                                               \
        apply_##T(out + 1, 4, T##_from(in[1] = bits((T)(b))));                                           \
        apply_##T(out + 2, 4, T##_from(in[2] = bits((T)(c))));                                           \
        apply_##T(out + 3, 4, T##_from(in[3] = bits((T)(d))));                                           \
    }
#define TOP(U) ((U)1 << (8 * sizeof(U) - 1))
#define FROM_INTEGER(T, U) KERNELS(T, INTEGER_TO, TOP(U), TOP(U) - 1, -1, TOP(U) + 3)
#define FROM_FLOATING(T, U) KERNELS(T, FLOATING_TO, NAN, -0.3, 0x1p63, -65519.5)

INTEGER_TYPES(FROM_INTEGER)
FLOATING_TYPES(FROM_FLOATING)

// Each form of vstore_half fills a row of `out`, which has a place for each number.
#define STORES(T, mode)                                                                                  \
    for (int k = 0; k < 4; ++k)                                                                          \
        vstore_half##mode(x[k], 4 * i + k, out);                                                         \
    out += row;                                                                                          \
    vstore_half4##mode(x, i, out);                                                                       \
    out += row;                                                                                          \
    vstorea_half3##mode(x.xyz, i, out);                                                                  \
    out += row;                                                                                          \
    vstore_half3##mode(x.xyz, i, out);                                                                   \
    out += row;
#define STORE_KERNEL(T)                                                                                  \
    kernel void store_##T(global half *out, global const ulong *in) {                                    \
        size_t i = get_global_id(0), row = 4 * get_global_size(0);                                       \
        in += 4 * i;                                                                                     \
        T##4 x = (T##4)(T##_from(in[0]), T##_from(in[1]), T##_from(in[2]), T##_from(in[3]));             \
        STORES(T, ) STORES(T, _rte) STORES(T, _rtz) STORES(T, _rtp) STORES(T, _rtn)                      \
    }
STORE_KERNEL(float)
STORE_KERNEL(double)

kernel void load(global float4 *out, global const half *in) {
    size_t i = get_global_id(0), row = get_global_size(0);
    out[i] = (float4)(vload_half(4 * i, in), vload_half(4 * i + 1, in), vload_half2(2 * i + 1, in));
    out[row + i] = vload_half4(i, in);
    out[2 * row + i] = (float4)(vloada_half3(i, in), vload_half3(1, in + 4 * i - 2).z);
}
