//: 24 50 0 -O2
// Most of the code lies in one function, so the host compiles one form for all sizes of group.
#define TWICE(x) x x
#define OFTEN(x) TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(x)))))))))
#define STEP x = x * 0x9e3779b1u ^ x >> 7;
__attribute__((noinline)) uint mix(uint x) { OFTEN(STEP) return x + get_local_id(0); }
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    out[g] = (in[g] & 1 ? mix(in[g]) : 0) + get_group_id(0) * 1000 + get_local_size(0);
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), x = in[g];
    for (uint i = n; i < 512; i++) STEP
    out[g] = (in[g] & 1 ? x + g % 24 : 0) + g / 24 * 1000 + 24;
}
