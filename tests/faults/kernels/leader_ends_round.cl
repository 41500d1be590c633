//: 64 2 5 -O0
// One work-item ends each round of a loop that has barriers, and others skip the end of a second loop.
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    local uint left, last;
    uint lid = get_local_id(0), g = get_global_id(0);
    if (lid == 0) left = n, last = 1;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (left == 0) break;
        out[g] += last;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid == 0) last *= 3, left--;
    } while (true);
    uint round = 0;
    while (round++ < n) {
        out[g + 128] += work_group_reduce_add(round);
        if (lid & 1) continue;
        out[g + 256] += round;
    }
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    out[g] = 121, out[g + 128] = 64 * 15, out[g + 256] = g & 1 ? 0 : 15;
}
