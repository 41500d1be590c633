// The geometric functions, but for dot, which is an instruction of its own.

#define OF_VECTOR(T, V, S)                                         \
    T nadir_length_##S(V p) { return length(p); }                  \
    T nadir_distance_##S(V p, V q) { return distance(p, q); }

#define GEOMETRIC(T, S)                                                                                \
    OF_VECTOR(T, T, S) OF_VECTOR(T, T##2, S##x2) OF_VECTOR(T, T##3, S##x3) OF_VECTOR(T, T##4, S##x4)   \
    UNARY(T, S, normalize, x == 0 || isnan(x) ? x : copysign(1, x))                                    \
    UNARY(T##2, S##x2, normalize, normalize(x)) UNARY(T##3, S##x3, normalize, normalize(x))            \
    UNARY(T##4, S##x4, normalize, normalize(x))                                                        \
    BINARY(T##3, S##x3, cross, cross(x, y)) BINARY(T##4, S##x4, cross, cross(x, y))

GEOMETRIC(float, f32)
GEOMETRIC(double, f64)
