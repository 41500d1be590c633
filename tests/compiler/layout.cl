// RUN: %bitcode -fno-unroll-loops | %translate | %compiler avx2 --print-ir 8 --after=choose-layout 2>&1 | %check
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

// CHECK-LABEL: kernel "small_groups"
// CHECK: "nadir.merged", i64 1
// CHECK: "nadir.lanes", i64 16
kernel void small_groups(global uint *p) { p[get_global_id(0)] = 1; }

// CHECK-LABEL: kernel "with_barrier"
// CHECK: "nadir.merged", i64 0
// CHECK: "nadir.lanes", i64 8
kernel void with_barrier(global uint *p) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    p[get_global_id(0)] = 1;
}

// What keeps groups apart may lie in a callee.
// CHECK-LABEL: kernel "waits_in_callee"
// CHECK: "nadir.merged", i64 0
__attribute__((noinline)) uint poll(global atomic_uint *flag) { return atomic_load(flag); }
kernel void waits_in_callee(global atomic_uint *flag) { while (poll(flag) < get_group_id(0)) {} }

// CHECK-LABEL: kernel "waits_in_loop"
// CHECK: "nadir.merged", i64 0
kernel void waits_in_loop(global atomic_uint *flag) { while (atomic_fetch_add(flag, 0) < get_group_id(0)) {} }

// CHECK-LABEL: kernel "takes_ticket"
// CHECK: "nadir.merged", i64 1
kernel void takes_ticket(global uint *p) { p[atomic_inc(p)] = get_global_id(0); }

// CHECK-LABEL: kernel "sub_group_barrier_alone"
// CHECK: "nadir.lanes", i64 32
kernel void sub_group_barrier_alone(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }

// CHECK-LABEL: kernel "takes_lock"
// CHECK: "nadir.lanes", i64 1}
kernel void takes_lock(global uint *p) {
    while (atomic_cmpxchg(p, 0, 1) != 0) {}
    p[1]++;
    atomic_xchg(p, 0);
}

// CHECK-LABEL: kernel "raises_flag"
// CHECK-NOT: "nadir.lanes", i64 1}
kernel void raises_flag(global uint *p, uint n) {
    for (uint i = 0; i < n; i++)
        if (atomic_or(p, 1) == 0)
            p[1] = i;
}

// CHECK-LABEL: kernel "lock_free"
// CHECK: "nadir.lanes", i64 8
kernel void lock_free(global uint *p) {
    for (uint old = 0, seen; (seen = atomic_cmpxchg(p, old, old * 3)) != old;)
        old = seen;
}
