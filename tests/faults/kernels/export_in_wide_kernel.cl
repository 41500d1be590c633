//: 64 2 3 -O2
// A kernel with sub-groups of 32 calls an exported function. `spare` makes the module a library.
uint spare(uint x) { return x + 1; }
__attribute__((noinline)) uint scaled_id(uint factor) { return get_global_id(0) * factor; }
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = scaled_id(n); }
kernel void expect(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = get_global_id(0) * n; }
