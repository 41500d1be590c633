//: 64 2 5 -O2
// Some work-items of a sub-group are at a barrier, while others still have something to do on their way to it: a
// call that could meet but does not, or a shuffle among a few.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define NEXT(x) x = x * 1664525u + 1013904223u
__attribute__((noinline)) uint swap(local uint *l, uint x, bool really) {
    if (!really) return x * 3 + 1;
    l[get_local_id(0)] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = l[63 - get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}
uint swap_deep(local uint *l, uint x, uint depth, bool really) {
    return depth == 0 ? swap(l, x, really) : swap_deep(l, x, depth - 1, really) * 5 ^ depth;
}
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    local uint l[64];
    uint g = get_global_id(0), x = in[g];
    for (uint i = 0; i < n; i++) {
        if (x & 16) x = swap(l, x, n == 0);
        x = swap(l, x, n != 0);
        if (x & 32) x = swap_deep(l, x, n % 3, n == 0);
    }
    out[g] = x;
    for (uint left = n;;) {
        NEXT(x);
        if (x >> 30) continue;
        if (get_sub_group_local_id() < 2) x += sub_group_shuffle_xor(g, 1);
        x = swap(l, x, true);
        if (--left == 0) break;
    }
    out[g + 128] = x;
}
// Each follows one value, which changes sides in every round.
__attribute__((intel_reqd_sub_group_size(32)))
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint owner = get_global_id(0), x = in[owner];
    for (uint i = 0; i < n; i++) {
        if (x & 16) x = x * 3 + 1;
        owner ^= 63;
        if (x & 32) x = ((x * 3 + 1) * 5 ^ 1) * 5 ^ 2;
    }
    out[owner] = x;
    for (uint i = 0; i < n; i++) {
        do NEXT(x); while (x >> 30);
        if (owner % 32 < 2) x += owner ^ 1;
        owner ^= 63;
    }
    out[owner + 128] = x;
}
