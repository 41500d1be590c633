// Each work-item reads the vectors p and q, of 4 elements each. For their first 1, 2, 3 and 4 elements it writes
// length(p), distance(p, q), dot(p, q) and normalize(p). Then it writes both forms of cross(p, q).

#include "types.h"

#define PUT(value) *out++ = bits(value);
#define PUT_1(v) PUT(v)
#define PUT_2(v) PUT(v.x) PUT(v.y)
#define PUT_3(v) PUT_2(v) PUT(v.z)
#define PUT_4(v) PUT_3(v) PUT(v.w)
#define MEASURE(V, n, part, form)                                                          \
    {                                                                                      \
        V unit = form##normalize(p.part);                                                  \
        PUT(form##length(p.part)) PUT(form##distance(p.part, q.part)) PUT(dot(p.part, q.part)) PUT_##n(unit) \
    }
#define VECTOR(T, in) (T##4)(T##_from((in)[0]), T##_from((in)[1]), T##_from((in)[2]), T##_from((in)[3]))

#define KERNEL(T, form)                                                                    \
    kernel void form##geometry_##T(global ulong *out, global const ulong *in) {            \
        in += 8 * get_global_id(0);                                                        \
        out += 29 * get_global_id(0);                                                      \
        T##4 p = VECTOR(T, in), q = VECTOR(T, in + 4);                                     \
        MEASURE(T, 1, x, form) MEASURE(T##2, 2, xy, form)                                  \
        MEASURE(T##3, 3, xyz, form) MEASURE(T##4, 4, xyzw, form)                           \
        T##3 three = cross(p.xyz, q.xyz);                                                  \
        T##4 four = cross(p, q);                                                           \
        PUT_3(three) PUT_4(four)                                                           \
    }

KERNEL(half, )
KERNEL(float, )
KERNEL(double, )
KERNEL(float, fast_)
