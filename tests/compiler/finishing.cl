// RUN: %bitcode | %translate > %t.spv
// RUN: %compiler avx2 --print-ir 64 < %t.spv 2>&1 | %check --check-prefixes=CHECK,AVX2
// RUN: %compiler avx512 --print-ir 64 < %t.spv 2>&1 | %check --check-prefixes=CHECK,AVX512

// CHECK-LABEL: kernel "local_atomic"
// CHECK-NOT: atomicrmw
kernel void local_atomic(local uint *bins, global const uint *keys) { atomic_inc(bins + keys[get_global_id(0)]); }

// CHECK-LABEL: kernel "global_atomic"
// CHECK: atomicrmw
kernel void global_atomic(global uint *bins, global uint *keys) { *keys = atomic_inc(bins + keys[get_global_id(0)]); }

// CHECK-LABEL: kernel "math"
// AVX2: call <8 x float> @_ZGVdN8v_sinf
// AVX512: call <16 x float> @_ZGVeN16v_sinf
kernel void math(global float *p) { p[get_global_id(0)] = sin(p[get_global_id(0)]); }

// Masks are widened only where the CPU has no registers for them.
// CHECK-LABEL: kernel "divergent_loop"
// AVX2-NOT: phi <{{[0-9]+}} x i1>
// AVX512: phi <{{[0-9]+}} x i1>
kernel void divergent_loop(global uint *p) {
    uint x = p[get_global_id(0)];
    while (x >> 30)
        x *= 1664525u;
    p[get_global_id(0)] = x;
}
