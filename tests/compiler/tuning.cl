// RUN: %bitcode -fno-unroll-loops | %translate > %t
// RUN: %compiler avx512 --print-ir 16x16 --after=optimize --counts=64x64 --integer=16:1024 < %t 2>&1 | %check --check-prefixes=CHECK,WHOLE
// RUN: %compiler avx512 --print-ir 16x16 --after=optimize --counts=64x64 --integer=16:1024 --interior < %t 2>&1 | %check --check-prefixes=CHECK,INTERIOR

// CHECK-LABEL: kernel "clamped"
// WHOLE: @llvm.{{[su]}}min
// WHOLE: ; suggests the interior
// INTERIOR-NOT: @llvm.{{[su]}}min
kernel void clamped(global int *out, global const int *in, int n) {
    int x = get_global_id(0);
    out[x] = in[min(x + 8, n - 1)];
}

// The interior keeps only 8 work-items from the edge, or whole groups.
// CHECK-LABEL: kernel "far_reach"
// CHECK: @llvm.{{[su]}}min
kernel void far_reach(global int *out, global const int *in, int n) {
    int x = get_global_id(0);
    out[x] = in[min(x + 17, n - 1)];
}

// CHECK-LABEL: kernel "guarded"
// CHECK-NOT: icmp
// CHECK-NOT: ; suggests {{the interior|1 lanes|no gathers|prefetches}}
kernel void guarded(global int *out, global const int *in, int n) {
    if (get_global_id(0) < n)
        out[get_global_id(0)] = in[get_global_id(0)];
}

// CHECK-LABEL: kernel "scattered"
// CHECK: ; suggests 1 lanes
// CHECK: ; suggests no gathers
kernel void scattered(global int *out, global const int *in) { out[get_global_id(0)] = in[in[get_global_id(0)]]; }

// CHECK-LABEL: kernel "with_barrier"
// CHECK-NOT: ; suggests 1 lanes
kernel void with_barrier(global int *out, global const int *in) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = in[in[get_global_id(0)]];
}

// CHECK-LABEL: kernel "columns"
// CHECK: ; suggests prefetches
kernel void columns(global int *out, global const int *in, int n) {
    int sum = 0;
    for (int row = 0; row < n; row++)
        sum += in[row * n + get_global_id(0)];
    out[get_global_id(0)] = sum;
}
