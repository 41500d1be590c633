// OpenCL.std's numeric functions, under the names by which the compiler looks for them:
// nadir_<instruction>_<type of the first operand>. Vectors are split into these scalar calls, except by the
// geometric functions. A call by an OpenCL name is to libclc.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define UNARY(T, S, name, value) T nadir_##name##_##S(T x) { return value; }
#define BINARY(T, S, name, value) T nadir_##name##_##S(T x, T y) { return value; }
#define TERNARY(T, S, name, value) T nadir_##name##_##S(T x, T y, T z) { return value; }

// The same definition for float and for double.
#define F1(name, value) UNARY(float, f32, name, value) UNARY(double, f64, name, value)
#define F2(name, value) BINARY(float, f32, name, value) BINARY(double, f64, name, value)
#define F3(name, value) TERNARY(float, f32, name, value) TERNARY(double, f64, name, value)

#define SQRT __builtin_elementwise_sqrt

#include "library/exact.cl"
#include "library/geometric.cl"
#include "library/half.cl"
#include "library/integer.cl"
#include "library/transcendental.cl"
#include "library/vector.cl"
