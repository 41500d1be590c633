//: 64 3 6 -O2
// Barriers and collectives in a recursive function, and behind a pointer that differs between lanes.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
uint __attribute__((overloadable)) sub_group_non_uniform_reduce_add(uint);
#define NI __attribute__((noinline))
// Every work-item gets the sum of its block of 2^levels.
NI uint fold(local uint *l, uint x, uint levels) {
    if (levels == 0) return x;
    uint part = fold(l, x, levels - 1);
    l[get_local_id(0)] = part;
    barrier(CLK_LOCAL_MEM_FENCE);
    part += l[get_local_id(0) ^ 1 << (levels - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    return part;
}
NI uint count(uint x) { return sub_group_non_uniform_reduce_add(1); }
NI uint sum_of_large(uint x) { return x >> 31 ? sub_group_non_uniform_reduce_add(x) : 5; }
NI uint whole(uint x) { return work_group_reduce_add(x); }
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    local uint l[64];
    uint g = get_global_id(0), x = in[g];
    uint chosen = (x & 1 ? &count : &sum_of_large)(x);
    vstore4((uint4)(fold(l, x, n), chosen, (n ? &whole : &count)(x), sub_group_reduce_add(1u)), g, out);
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), x = in[g], sum = 0, odd = 0, large = 0;
    for (uint other = g & ~63; other <= (g | 63); other++) {
        uint y = in[other];
        sum += y;
        if (other / 32 == g / 32) odd += y & 1, large += !(y & 1) && y >> 31 ? y : 0;
    }
    vstore4((uint4)(sum, x & 1 ? odd : x >> 31 ? large : 5, sum, 32), g, out);
}
