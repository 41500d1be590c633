#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Halves come and go as floats.
#define KERNEL(T, Stored, name, expression)                                                            \
    kernel void name##_##T(global Stored *out, global const Stored *xs, global const Stored *ys) {     \
        T x = xs[get_global_id(0)], y = ys[get_global_id(0)], second;                                  \
        int n = get_global_id(0) % 19 - 9;                                                             \
        out[get_global_id(0)] = (T)(expression);                                                       \
    }
#define MATH(name, expression, reference, ulps) \
    KERNEL(half, float, name, expression) KERNEL(float, float, name, expression) KERNEL(double, double, name, expression)

#include "math_functions.h"
