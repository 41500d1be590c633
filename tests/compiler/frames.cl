// RUN: %bitcode | %translate | %compiler avx2 --print-ir 64 --after=link-frames 2>&1 | %check

// The lanes' elements lie side by side, so one index is one vector.
// CHECK-LABEL: kernel "interleaved"
// CHECK: store <16 x i32> {{.*}}, ptr %
// CHECK: "nadir.frame_bytes", i64 6464}
kernel void interleaved(global uint *p, uint i, uint j) {
    uint own[100];
    own[i] = p[get_global_id(0)];
    p[get_global_id(0)] = own[j];
}

// Accesses of two sizes would not find each other's bytes.
// CHECK-LABEL: kernel "two_sizes"
// CHECK-NOT: store <16 x i32> {{.*}}, ptr %
kernel void two_sizes(global uint *p, uint i, uint j) {
    uint own[100];
    own[i] = p[get_global_id(0)];
    p[get_global_id(0)] = ((uchar *)own)[j];
}

// CHECK-LABEL: kernel "in_step"
// CHECK: "nadir.barriers", i64 1}
// CHECK: "nadir.in_step", i64 1}
// CHECK: "nadir.group_words", i64 1}
kernel void in_step(global uint *p, uint n) {
    for (uint i = 0; i < n; i++)
        barrier(CLK_GLOBAL_MEM_FENCE);
}

// CHECK-LABEL: kernel "returns_early"
// CHECK: "nadir.in_step", i64 0}
kernel void returns_early(global uint *p, uint n) {
    if (get_global_id(0) >= n)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);
}

// Memory may change between the turns of two sub-groups.
// CHECK-LABEL: kernel "decided_by_memory"
// CHECK: "nadir.in_step", i64 0}
kernel void decided_by_memory(global uint *p) {
    while (*p != 0)
        barrier(CLK_GLOBAL_MEM_FENCE);
}

// The callee returns at its barrier, and continues by the first word of its frame.
// CHECK-LABEL: kernel "waits_in_callee"
// CHECK: define internal void @nadir.{{.*}}(ptr "nadir-frame" [[FRAME:%[0-9]+]],
// CHECK: load i32, ptr [[FRAME]]
// CHECK: store i32 1, ptr [[FRAME]]
// CHECK: "nadir.barriers", i64 1}
__attribute__((noinline)) void wait(void) { barrier(CLK_GLOBAL_MEM_FENCE); }
kernel void waits_in_callee(void) { wait(); }
