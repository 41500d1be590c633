// RUN: %bitcode | %translate | %compiler avx512 --print-ir 64 2>&1 | %check

// The library is called only behind a test of the quick form's result.
// CHECK-LABEL: kernel "sine"
// CHECK-NOT: call {{.*}} @_ZGV
// CHECK: fcmp uno
// CHECK: br i1
// CHECK: call {{.*}} @_ZGVeN16v_sinf
kernel void sine(global float *p) { p[get_global_id(0)] = sin(p[get_global_id(0)]); }

// CHECK-LABEL: kernel "fifth_power"
// CHECK-COUNT-3: fmul <16 x float>
// CHECK-NEXT: store
kernel void fifth_power(global float *p) { p[get_global_id(0)] = pown(p[get_global_id(0)], 5); }

// So many products would be too far off.
// CHECK-LABEL: kernel "high_power"
// CHECK: @llvm.fma
kernel void high_power(global float *p) { p[get_global_id(0)] = pow(p[get_global_id(0)], 20); }
