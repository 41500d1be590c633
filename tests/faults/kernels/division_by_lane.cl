//: 64 2 0 -O2
// The divisors are a constant vector, whose inactive lane holds 0.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), lane = get_sub_group_local_id();
    if (lane != 0) vstore4((uint4)(in[g] / lane, in[g] % lane, (in[g] * 77ul) / lane, (1ul << 36) / lane), g, out);
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), lane = (g + n) % 32;
    if (lane != 0) vstore4((uint4)(in[g] / lane, in[g] % lane, (in[g] * 77ul) / lane, (1ul << 36) / lane), g, out);
}
