// A pass needs nothing but the IR: run alone on a dump, the rest of the pipeline gives the whole one's result.
// RUN: %bitcode | %translate > %t.spv
// RUN: %compiler avx2 --print-ir 64 --before=assign-lanes < %t.spv 2> %t.ll
// RUN: %compiler avx2 --passes assign-lanes,place-frames,vectorize < %t.ll > %t.vector.ll
// RUN: %compiler avx2 --passes clean-vectors,split-barriers,link-frames,loop-over-group,hoist < %t.vector.ll | %check
// RUN: %compiler avx2 --print-ir 64 --after=hoist < %t.spv 2>&1 | %check
// RUN: (%compiler avx2 --passes warp-masks < %t.ll 2>&1 || true) | %check --check-prefix=UNKNOWN

// CHECK: define hidden void @nadir.entry(
// CHECK: store <16 x i32> {{.*}}, ptr addrspace(3)
// CHECK: load <16 x i32>, ptr addrspace(3)
// CHECK: "nadir.barriers", i64 1}
// UNKNOWN: no pass named "warp-masks"; it has {{.*}}vectorize
kernel void k(global uint *p, local uint *l) {
    l[get_local_id(0)] = p[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    p[get_global_id(0)] = l[get_local_id(0) + 1];
}
