//: -O0 name=k217068 size_x=16 size_y=1 groups_x=66 groups_y=1 lanes=32 is_indirect=1 starts_at_guard=1 a=16 b=2836214819 local_bytes=0 out_bytes=12672 in_bytes=4096 totals_bytes=200 parts_bytes=4
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
typedef uint (*Pointer217068_10)(uint x, uint y, uint a, uint b, global const uint *in, global uint *totals, local uint *l1);
__attribute__((noinline)) uint f217068_11(uint x, uint y, uint a, uint b, global const uint *in, global uint *totals, local uint *l1) {
    const uint lid = get_local_id(0);
    const uint g = get_global_id(0);
    const uint lane = get_sub_group_local_id();
    const uint team = get_sub_group_id();
    const uint lanes = get_sub_group_size();
    uint v0 = x;
    uint v1 = g * 1760250425u + b;
    uint v2 = lid + 65535u;
    if (63 - (int)lid * 7 >= 0) {
        const uint8 loaded = vload8(0, in + (63 - (int)lid * 7));
        v0 += loaded.s0 + loaded.s4 + loaded.s7;
    }
    return v0 * 1u + v1 * 3u + v2 * 5u + y * 7u;
}
__attribute__((noinline)) uint f217068_12(uint x, uint y, uint a, uint b, global const uint *in, global uint *totals, local uint *l1) {
    const uint lid = get_local_id(0);
    const uint g = get_global_id(0);
    const uint lane = get_sub_group_local_id();
    const uint team = get_sub_group_id();
    const uint lanes = get_sub_group_size();
    uint v0 = x;
    uint v1 = g * 2843616383u + b;
    uint v2 = lid + 34u;
    for (uint i13 = 4294967294ul, end = 4294967294ul + (((a + b) * 122178973u >> 20) % 3); i13 != end; i13++) {
        if (866 + g * 5 <= 1020) {
            const uint4 loaded = vload4(0, in + (866 + g * 5));
            v0 += loaded.s0 + loaded.s2 + loaded.s3;
        }
    }
    return v0 * 1u + v1 * 3u + v2 * 5u + y * 7u;
}
__attribute__((noinline)) uint f217068_5(uint x, uint y, uint a, uint b, global const uint *in, global uint *totals, uint8 w4, local uint *l1) {
    const uint lid = get_local_id(0);
    const uint g = get_global_id(0);
    const uint lane = get_sub_group_local_id();
    const uint team = get_sub_group_id();
    const uint lanes = get_sub_group_size();
    uint v0 = x;
    uint v1 = g * 714737357u + b;
    uint v2 = lid + 2147483647u;
    uint s6 = team;
    uint n7 = v2;
    uint s8 = (uint)in[min(team, 1023u)];
    for (uint i9 = 4294967294ul, end = 4294967294ul + (((g + b) * 2394546209u >> 20) % 5); i9 != end; i9++) {
        do v2 = v2 * 1664525u + 1013904223u; while (v2 >> 30);
        {
            Pointer217068_10 callee = &f217068_12;
            if ((((y + b) * 2516279659u >> 20) % 5) == 0) callee = &f217068_11;
            v1 += callee((uint)in[y % 1024u], lane, (uint)get_global_id(1), b, in, totals, (local uint *)l1);
        }
    }
    for (uint i = 0; i < 8; i++) v0 = v0 * 33 + w4[i];
    return v0 * 1u + v1 * 3u + v2 * 5u + s6 * 7u + n7 * 9u + s8 * 11u + y * 13u + w4.s0 * 15u + w4.s7 * 17u;
}
__attribute__((intel_reqd_sub_group_size(32)))
__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void k217068(global uint *out, global const uint *in, global uint *totals, global uint *parts, uint a, uint b) {
    local uint l1[9];
    local uint tally[8];
    const uint lid = get_local_id(0);
    const uint g = get_global_id(0);
    const uint lane = get_sub_group_local_id();
    const uint team = get_sub_group_id();
    const uint lanes = get_sub_group_size();
    uint v0 = in[g % 1024];
    uint v1 = g * 689613999u + b;
    uint v2 = lid + 2917570612u;
    uint u2 = b;
    uint s3 = (uint)in[1023 - (b & 1023)];
    uint8 w4 = (uint8)(v1, v2, (uint)in[clamp((int)(278u + g * 3), 0, 1023)], lid, (uint)in[(4294967287u + g) & 1023], (uint)in[(54u + (uint)get_global_id(0) * 2) / 8 % 1024u], g, (uint)in[(a + g * 2) % 1024u]);
    for (uint i = lid; i < 9; i += 16) l1[i] = i * 13980265u + b;
    for (uint i = lid; i < 8; i += 16) tally[i] = i * 1790844917u + b;
    barrier(CLK_LOCAL_MEM_FENCE);
    v0 += w4[(a + b * 2) & 7];
    barrier(CLK_LOCAL_MEM_FENCE);
    s3 = s3 * 3 + tally[u2 % 8u];
    barrier(CLK_LOCAL_MEM_FENCE);
    v2 += f217068_5((a & v1), w4.s0, s3, b, in, totals, w4, (local uint *)l1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = lid; i < 9; i += 16) v1 = v1 * 33 + l1[i];
    for (uint i = lid; i < 8; i += 16) v1 = v1 * 33 + tally[i];
    for (uint i = 0; i < 8; i++) v0 = v0 * 33 + w4[i];
    out[g * 3 + 2] = v0 * 1u + v1 * 3u + v2 * 5u + u2 * 7u + s3 * 9u + w4.s0 * 11u + w4.s7 * 13u;
}
