// A kernel for each group of function_list.h, for the type T, whose size in bits is WIDTH. With CONSTANTS, the
// kernels choose their own arguments, and write them out.

#include "function_list.h"
#include "types.h"

#define T3 JOIN(T, 3)
#if WIDTH == 16
#define BITS ushort
#define LARGEST HALF_MAX
#define SMALLEST 0x1p-24
#define FREM __builtin_fmodf16
#elif WIDTH == 32
#define BITS uint
#define LARGEST FLT_MAX
#define SMALLEST 0x1p-149
#define FREM __builtin_fmodf
#else
#define BITS ulong
#define LARGEST DBL_MAX
#define SMALLEST 0x1p-1074
#define FREM __builtin_fmod
#endif

#define SIGNALLING_NAN __builtin_astype((BITS)(__builtin_astype((T)INFINITY, BITS) | 1), T)

#define ENUMERATOR(name, ...) number_of_##name,
#define ENUMERATORS(group) group(ENUMERATOR)
enum { ALL_GROUPS(ENUMERATORS) };

#ifdef CONSTANTS
#define WITH(i, a, b, c, d, expression)                     \
    {                                                       \
        T x = xs[i] = a, y = ys[i] = b, z = zs[i] = c;      \
        int n = ns[i] = d;                                  \
        out[i] = (T)(expression);                           \
    }
#define EVALUATE(expression)                                \
    WITH(0, -0.0, -3, 0.0, -3, expression)                  \
    WITH(1, 3, LARGEST, -LARGEST, INT_MAX, expression)      \
    WITH(2, -2.5, 0.0, 1, INT_MIN, expression)              \
    WITH(3, LARGEST, 3, INFINITY, 2, expression)            \
    WITH(4, 77 * SMALLEST, 0.5, SMALLEST, 3, expression)    \
    WITH(5, -INFINITY, INFINITY, 1, 0, expression)          \
    WITH(6, INFINITY, -0.0, 1, -2, expression)              \
    WITH(7, NAN, 1, 2, 1, expression)                       \
    WITH(8, 1, NAN, 2, -1, expression)                      \
    WITH(9, 0.7, 0.3, 0.9, 5, expression)
#else
#define x xs[get_global_id(0)]
#define y ys[get_global_id(0)]
#define z zs[get_global_id(0)]
#define EVALUATE(expression)                                \
    {                                                       \
        int n = ns[get_global_id(0)];                       \
        out[get_global_id(0)] = (T)(expression);            \
    }
#endif

#define CASE(name, expression, ...) case number_of_##name: EVALUATE(expression) break;
#define KERNEL(group)                                                                                           \
    kernel void evaluate_##group(global T *out, global T *xs, global T *ys, global T *zs, global int *ns,       \
                                 int number) {                                                                  \
        T second;                                                                                               \
        T3 seconds;                                                                                             \
        int3 integers;                                                                                          \
        switch (number) { group(CASE) }                                                                         \
    }

GROUPS_OF_EVERY_TYPE(KERNEL)

#if WIDTH == 32
KERNEL(ROUGH)

kernel void count_up(global uint *out, uint first, uint step) {
    out[get_global_id(0)] = first + get_global_id(0) * step;
}
#endif
