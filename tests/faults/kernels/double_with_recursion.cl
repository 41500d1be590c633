//: 16 1 0 -O2
// Where `double` is emulated, the way round private_in_helper.cl's fault must not rely on inlining everything.
uint triangle(uint x) { volatile uint t = x; return x == 0 ? 0 : triangle(x - 1) + t; }
kernel void k(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = triangle(get_global_id(0)); }
kernel void expect(global uint *out, global const uint *in, uint n) { double g = get_global_id(0); out[get_global_id(0)] = g * (g + 1) / 2; }
