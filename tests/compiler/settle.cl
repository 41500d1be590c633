// RUN: %bitcode -O0 | %translate | %compiler avx2 --print-ir --after=settle-convergence 2>&1 | %check
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
uint __attribute__((overloadable)) sub_group_non_uniform_reduce_add(uint);

#define MERGED(name, meet)                             \
    kernel void name(global uint *p, uint n) {         \
        for (uint x = get_local_id(0);;) {             \
            x = x * 1664525u + 1013904223u;            \
            if (x >> 30) continue;                     \
            meet;                                      \
            if (--n == 0) break;                       \
        }                                              \
    }

// CHECK-LABEL: define i32 @item(
// CHECK: gathered:
MERGED(barrier_in_merged_loops, barrier(CLK_LOCAL_MEM_FENCE))

// CHECK-LABEL: define i32 @item.
// CHECK: gathered:
MERGED(reduction_in_merged_loops, *p = sub_group_reduce_add(x))

// A non-uniform operation is for the lanes of one round.
// CHECK-NOT: gathered:
MERGED(non_uniform_reduction, *p = sub_group_non_uniform_reduce_add(x))

kernel void reduction_under_if(global uint *p, uint n) {
    for (uint i = 0; i < n; i++)
        if (p[get_local_id(0)] >> i & 1)
            p[i] = sub_group_reduce_add(i);
}

kernel void nested_loops(global uint *p, uint n) {
    for (uint x = get_local_id(0); n != 0; n--) {
        do x = x * 1664525u + 1013904223u; while (x >> 30);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void grid_stride(global uint *p, uint n) {
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        barrier(CLK_LOCAL_MEM_FENCE);
}
