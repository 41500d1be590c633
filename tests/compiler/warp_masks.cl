// RUN: %bitcode -O0 | %translate | %compiler sm_90 --print-ir --after=warp-masks 2>&1 | %check --implicit-check-not=activemask
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

// All lanes come, so the mask is the kernel's own, and the loop before it needs no vote.
// CHECK-LABEL: define void @after_loop
// CHECK-NOT: vote.ballot
// CHECK: @llvm.nvvm.bar.warp.sync
kernel void after_loop(global uint *p) {
    while (atomic_cmpxchg(p, 0, 1) != 0) {}
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
}

// CHECK-LABEL: define void @under_if
// CHECK-DAG: [[MASK:%[0-9]+]] = call i32 @llvm.nvvm.vote.ballot.sync
// CHECK-DAG: @llvm.nvvm.bar.warp.sync(i32 [[MASK]])
kernel void under_if(global uint *p) {
    if (p[get_local_id(0)])
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
}

// One vote says who is in the body, and one who goes round again.
// CHECK-LABEL: define void @in_loop
// CHECK-COUNT-2: call i32 @llvm.nvvm.vote.ballot.sync
kernel void in_loop(global uint *p) {
    for (uint i = 0; i < get_local_id(0); i++)
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
}
