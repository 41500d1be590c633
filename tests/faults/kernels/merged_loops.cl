//: 64 4 5 -O0
// An inner loop and an outer one that have one header, as an optimizer leaves them. Work-items come to each
// barrier and collective after different numbers of rounds.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
uint __attribute__((overloadable)) intel_sub_group_shuffle_xor(uint, uint);
#define NEXT(x) x = x * 1664525u + 1013904223u
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    local uint l[64];
    uint lid = get_local_id(0), g = get_global_id(0), x = in[g], left = n;
    for (;;) {
        NEXT(x);
        if (x >> 30) continue;
        l[lid] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[g] += l[63 - lid];
        out[g + 256] += work_group_reduce_add(x);
        if (--left == 0) break;
    }
    for (x = in[g], left = n;;) {
        NEXT(x);
        if (x >> 30) continue;
        out[g + 512] += sub_group_reduce_add(x);
        out[g + 768] += intel_sub_group_shuffle_xor(x, 1);
        if (--left == 0) break;
    }
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    for (uint other = g & ~63; other <= (g | 63); other++) {
        uint x = in[other], sum = 0;
        for (uint left = n; left != 0;) { NEXT(x); if (x >> 30 == 0) sum += x, left--; }
        out[g] += other == (g ^ 63) ? sum : 0;
        out[g + 256] += sum;
        out[g + 512] += other / 32 == g / 32 ? sum : 0;
        out[g + 768] += other == (g ^ 1) ? sum : 0;
    }
}
