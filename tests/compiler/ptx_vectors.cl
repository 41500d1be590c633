// RUN: %command compile --target sm_90 %s -o - | %check
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// CHECK-LABEL: .entry {{.*}}halves
// CHECK-COUNT-16: cvt.f32.f16
kernel void halves(global float16 *out, global const half16 *in) { *out = convert_float16(*in); }

// CHECK-LABEL: .entry {{.*}}floats
// CHECK-COUNT-8: cvt.f64.f32
kernel void floats(global double8 *out, global const float8 *in) { *out = convert_double8(*in); }

// CHECK-LABEL: .entry {{.*}}shorts
// CHECK-COUNT-2: setp.lt.s16
kernel void shorts(global short2 *p) { p[0] = p[1] < p[2]; }

// CHECK-LABEL: .entry {{.*}}any_term
// CHECK-DAG: atom.global.add.f32
// CHECK-DAG: atom.global.cas.b32
kernel void any_term(global atomic_float *sum, float term) {
    atomic_fetch_add_explicit(sum, term, memory_order_relaxed, memory_scope_device);
}

// CHECK-LABEL: .entry {{.*}}large_term
// CHECK-NOT: atom.global.cas
// CHECK: atom.global.add.f32
// CHECK-NOT: atom.global.cas
kernel void large_term(global atomic_float *sum) {
    atomic_fetch_add_explicit(sum, 1.0f, memory_order_relaxed, memory_scope_device);
}
