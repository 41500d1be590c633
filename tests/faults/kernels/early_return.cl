//: 96 2 4 -O2
// Work-items return in the middle of a loop of barriers, which is not valid but works on GPUs. Those that stay go on
// meeting.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    local uint l[96];
    uint lid = get_local_id(0), g = get_global_id(0);
    for (uint round = 0; round < n; round++) {
        uint stay = 90 - 22 * round;
        if (lid >= stay) return;
        l[lid] = in[g] + round;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[g] += l[stay - 1 - lid] + sub_group_reduce_add(1u);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint lid = get_local_id(0), g = get_global_id(0);
    for (uint round = 0, stay = 90; round < n && lid < stay; round++, stay -= 22)
        out[g] += in[g - lid + stay - 1 - lid] + round + min(32u, stay - (lid & ~31));
}
