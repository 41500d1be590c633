// LLVM's -O2 unrolls the short loop, and so shows where it has run.
// RUN: %bitcode -O0 | %translate | %compiler avx2 --print-ir 64 --after=optimize 2>&1 | %check
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
uint __attribute__((overloadable)) sub_group_non_uniform_reduce_add(uint);

#define SHORT_LOOP for (uint j = 0; j < 2; j++) ((volatile global uint *)p)[j] = 77;

// CHECK-LABEL: kernel "uniform_loop"
// CHECK-COUNT-2: store volatile i32 77
kernel void uniform_loop(global uint *p, uint n) {
    SHORT_LOOP
    for (uint i = 0; i < n; i++)
        p[i] = sub_group_reduce_add(p[get_local_id(0)]);
}

// CHECK-LABEL: kernel "outside_loops"
// CHECK-COUNT-2: store volatile i32 77
kernel void outside_loops(global uint *p) {
    SHORT_LOOP
    if (get_local_id(0) & 1)
        p[5] = sub_group_non_uniform_reduce_add(1);
}

// Who meets here depends on the rounds of the loop.
// CHECK-LABEL: kernel "divergent_loop"
// CHECK: store volatile i32 77
// CHECK-NOT: store volatile i32 77
kernel void divergent_loop(global uint *p) {
    SHORT_LOOP
    for (uint i = 0; i < get_local_id(0); i++)
        p[i] = sub_group_non_uniform_reduce_add(1);
}

// This is in step until -O2 threads the leader's branch over the back edge, so that result is dropped.
// CHECK-LABEL: kernel "threaded_by_llvm"
// CHECK: store volatile i32 77
// CHECK-NOT: store volatile i32 77
kernel void threaded_by_llvm(global uint *p, uint n) {
    local uint task;
    SHORT_LOOP
    uint id = get_local_id(0);
    for (;;) {
        if (id == 0) task = atomic_inc(p);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint taken = task;
        if (taken >= n) break;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id == 0) p[taken] = 1;
    }
}
