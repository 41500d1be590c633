// RUN: %bitcode | %translate | %compiler avx2 --print-ir 64 2>&1 | %check

// CHECK-LABEL: kernel "prints"
// CHECK-NOT: ; suits any thread
kernel void prints(global float *p) { printf("%f", p[get_global_id(0)]); }

// CHECK-LABEL: kernel "recurses"
// CHECK-NOT: ; suits any thread
uint walk(global uint *p, uint node) { return node == 0 ? 1 : walk(p, p[node]) ^ walk(p, p[node + 1]) / 3; }
kernel void recurses(global uint *p) { p[get_global_id(0)] = walk(p, get_global_id(0)); }

// CHECK-LABEL: kernel "computes"
// CHECK: ; suits any thread
kernel void computes(global float *p) { p[get_global_id(0)] = tan(p[get_global_id(0)]); }
