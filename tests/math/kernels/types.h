// Kernels take and give numbers of any type as their bits in a ulong, so that one test serves all types.
#pragma once

// clang-format off
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#define INTEGER_TYPES(F) F(char, uchar) F(uchar, uchar) F(short, ushort) F(ushort, ushort) \
                         F(int, uint) F(uint, uint) F(long, ulong) F(ulong, ulong)
#define FLOATING_TYPES(F) F(half, ushort) F(float, uint) F(double, ulong)

#define DEFINE_BITS(T, U) \
    static inline __attribute__((overloadable)) ulong bits(T x) { return as_##U(x); } \
    static inline T T##_from(ulong x) { return as_##T((U)x); }
INTEGER_TYPES(DEFINE_BITS)
FLOATING_TYPES(DEFINE_BITS)
// clang-format on
