// RUN: %command compile --target sm_90 %s -o - | %check

// CHECK-NOT: mov.b64 {tmp
// CHECK: shr.u64 tmp, %rd{{[0-9]+}}, 32; cvt.u32.u64 %r{{[0-9]+}}, tmp; }
// CHECK: ret;
kernel void k(global uint *out, ulong x, ulong y) { *out *= (uint)(x * y >> 32); }
