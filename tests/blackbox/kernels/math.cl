#include "math_functions.h"

#define KERNEL(T, name, call)                                                                                 \
    kernel void name##_##T(global T *out, global const T *xs, global const T *ys) {                           \
        T x = xs[get_global_id(0)], y = ys[get_global_id(0)];                                                 \
        out[get_global_id(0)] = call;                                                                         \
    }
#define UNARY(name, reference, single, twice) KERNEL(float, name, name(x)) KERNEL(double, name, name(x))
#define BINARY(name, reference, single, twice) KERNEL(float, name, name(x, y)) KERNEL(double, name, name(x, y))

MATH_OF_X(UNARY)
MATH_OF_X_AND_Y(BINARY)
