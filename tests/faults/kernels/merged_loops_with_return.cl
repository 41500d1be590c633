//: 64 2 5 -O2
// Nested loops that clang merges. The inner one has a way out of the kernel, which nobody takes.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define NEXT(x) x = x * 1664525u + 1013904223u
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), x = in[g];
    for (;;) {
        do {
            NEXT(x);
            if (x == 77) return;
        } while (x >> 30);
        out[g + 128] += sub_group_reduce_add(x);
        if (++out[g] == n) break;
    }
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    out[g] = n;
    for (uint other = g & ~31; other <= (g | 31); other++)
        for (uint x = in[other], left = n; left != 0;) { NEXT(x); if (x >> 30 == 0) out[g + 128] += x, left--; }
}
