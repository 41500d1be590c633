//: 16 1 0 -O2
// As private_in_helper.cl, in a module that needs `double` emulated.
__attribute__((noinline)) uint twice(uint x) { volatile uint t = x; return t + t; }
kernel void k(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = twice(in[get_global_id(0)]); }
kernel void expect(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = 2.0 * (in[get_global_id(0)] & 0x7fffffff); }
