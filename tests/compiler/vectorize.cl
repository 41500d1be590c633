// RUN: %bitcode -fno-unroll-loops | %translate | %compiler avx2 --print-ir 64 --after=clean-vectors 2>&1 | %check

// The ids cannot wrap in any lane, so the index needs no guard.
// CHECK-LABEL: kernel "unguarded"
// CHECK-NOT: gather
// CHECK: load <16 x i32>
// CHECK-NOT: gather
kernel void unguarded(global uint *out, global const uint *in) {
    int i = get_global_id(0);
    out[i] = in[i + 3];
}

// The index is never negative in an active lane, but may be in one that has left the loop.
// CHECK-LABEL: kernel "descending"
// CHECK: @llvm.masked.gather
kernel void descending(global uint *out, global const uint *in, int step) {
    uint sum = 0;
    for (int i = get_global_id(0); i >= 0; i -= step)
        sum += in[i];
    out[get_global_id(0)] = sum;
}

// CHECK-LABEL: kernel "masked_global"
// CHECK-NOT: load <16 x i32>
// CHECK: @llvm.masked.store
kernel void masked_global(global uint *out) {
    if (get_global_id(0) & 5)
        out[get_global_id(0)] = 1;
}

// CHECK-LABEL: kernel "masked_local"
// CHECK-NOT: @llvm.masked
// CHECK: load <16 x i32>, ptr addrspace(3)
// CHECK: store <16 x i32> {{.*}}, ptr addrspace(3)
kernel void masked_local(local uint *out) {
    if (get_local_id(0) & 5)
        out[get_local_id(0)] = 1;
}

// Each lane is loaded alone, but only once all are known to be active.
// CHECK-LABEL: kernel "strided"
// CHECK: i16 -1
// CHECK-COUNT-16: load i32, ptr addrspace(1)
// CHECK: @llvm.masked.gather
kernel void strided(global uint *out, global const uint *in, ulong n) {
    if (get_global_id(0) & 5)
        out[get_global_id(0)] = in[get_global_id(0) * n];
}

// CHECK-LABEL: kernel "one_counter"
// CHECK: atomicrmw
// CHECK-NOT: atomicrmw
// CHECK: store <16 x i32>
kernel void one_counter(global uint *counter, global uint *out) { out[get_global_id(0)] = atomic_inc(counter); }

// CHECK-LABEL: kernel "one_exchange"
// CHECK: phi i64
// CHECK: atomicrmw xchg
kernel void one_exchange(global uint *cell, global uint *out) { out[get_global_id(0)] = atomic_xchg(cell, get_global_id(0)); }

// Uniform and linear arguments stay scalar, and the mask comes last.
// CHECK-LABEL: kernel "calls"
// CHECK: define internal { <16 x i32> } @nadir.{{[0-9.]+}}(i32 %0, i32 %1, <16 x i32> %2, {{.*}}<16 x i1> %5)
__attribute__((noinline)) uint callee(uint uniform, uint linear, uint varying) { return uniform * linear / varying; }
kernel void calls(global uint *p, uint n) {
    uint i = get_global_id(0);
    if (p[i] != 0)
        p[i] = callee(n, i, p[i]);
}
