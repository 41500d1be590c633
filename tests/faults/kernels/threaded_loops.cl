//: 64 4 9 -O0
// The leader goes round an outer loop and the others round an inner one, as after jump threading.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define ROUNDS(NAME, isLeader, slot, MEET, total)                \
    for (round = 0, sum = 0; true;) {                            \
        if (isLeader) slot = in[round];                          \
    NAME:                                                        \
        MEET(CLK_LOCAL_MEM_FENCE);                               \
        sum = sum * 3 + slot;                                    \
        MEET(CLK_LOCAL_MEM_FENCE);                               \
        if (++round == n) break;                                 \
        if (!(isLeader)) goto NAME;                              \
    }                                                            \
    total = sum;
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    local uint slots[3];
    uint g = get_global_id(0), round, sum;
    ROUNDS(in_group, get_local_id(0) == 0, slots[2], barrier, out[g])
    ROUNDS(in_sub_group, get_sub_group_local_id() == 3, slots[get_sub_group_id()], sub_group_barrier, out[g + 256])
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), sum = 0;
    for (uint round = 0; round < n; round++) sum = sum * 3 + in[round];
    out[g] = out[g + 256] = sum;
}
