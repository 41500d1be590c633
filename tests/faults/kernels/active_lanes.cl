//: 40 3 0 -O0
// Each operation is for the lanes that come to it in the same round. The last sub-group has only eight.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
uint __attribute__((overloadable)) sub_group_non_uniform_reduce_add(uint);
#define ROUNDS(x) ((x) % 7)
#define SKIPS(x, i) ((x) >> (i) & 1)
#define CHOSEN(x, i) ((x) >> ((i) + 8) & 1 || (x) % 3 == 0)
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), x = in[g], all = 0;
    if (x % 11 == 0) return;
    for (uint i = 0; i < ROUNDS(x); i++) {
        if (SKIPS(x, i)) continue;
        if (CHOSEN(x, i)) all = all * 5 + sub_group_non_uniform_reduce_add(x);
        all = all * 7 + sub_group_reduce_add(1u);
    }
    out[g] = all + sub_group_non_uniform_reduce_add(x);
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), x = in[g], all = 0, start = g - get_local_id(0);
    uint first = start + (get_local_id(0) & 32), end = min(first + 32, start + 40);
    if (x % 11 == 0) return;
    for (uint i = 0; i < ROUNDS(x); i++) {
        uint sum = 0, count = 0;
        for (uint other = first; other < end; other++) {
            uint y = in[other];
            if (y % 11 != 0 && i < ROUNDS(y) && !SKIPS(y, i)) count++, sum += CHOSEN(y, i) ? y : 0;
        }
        if (!SKIPS(x, i)) all = (CHOSEN(x, i) ? all * 5 + sum : all) * 7 + count;
    }
    for (uint other = first; other < end; other++) all += in[other] % 11 != 0 ? in[other] : 0;
    out[g] = all;
}
