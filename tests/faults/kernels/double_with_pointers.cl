//: 16 1 1 -O2
// As double_with_recursion.cl, with a call through a pointer.
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
__attribute__((noinline)) uint twice(uint x) { volatile uint t = x; return t + t; }
__attribute__((noinline)) uint thrice(uint x) { return twice(x) + x; }
kernel void k(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = (n ? &thrice : &twice)(get_global_id(0)); }
kernel void expect(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = (2.5 + n * 0.5) * get_global_id(0); }
