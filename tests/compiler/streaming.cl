// RUN: %bitcode | %translate | %compiler avx512 --print-ir 64 --after=stream-stores 2>&1 | %check
// RUN: %bitcode | %translate | %compiler avx512 --print-ir 64 2>&1 | %check --check-prefix=FINAL

// CHECK-LABEL: kernel "written_once"
// CHECK: store {{.*}} !nontemporal
// FINAL-LABEL: kernel "written_once"
// FINAL-DAG: store <16 x i32> {{.*}} !nontemporal
// FINAL-DAG: @llvm.x86.sse.sfence
kernel void written_once(global uint *out, global const uint *in) { out[get_global_id(0)] = in[get_global_id(0)]; }

// CHECK-LABEL: kernel "also_read"
// CHECK-NOT: !nontemporal
// FINAL-LABEL: kernel "also_read"
// FINAL-NOT: !nontemporal
kernel void also_read(global uint *out) { out[get_global_id(0)] += 1; }

kernel void in_loop(global uint *out, uint n) {
    for (uint i = 0; i < n; i++)
        out[get_global_id(0) + i * n] = i;
}

kernel void then_published(global uint *out, global atomic_uint *flag) {
    out[get_global_id(0)] = 1;
    atomic_store(flag, 1);
}

__attribute__((noinline)) void publish(global atomic_uint *flag) { atomic_store(flag, 1); }
kernel void then_published_by_callee(global uint *out, global atomic_uint *flag) {
    out[get_global_id(0)] = 1;
    publish(flag);
}

// CHECK-LABEL: kernel "whole_lines"
// CHECK: store volatile <16 x i32> {{.*}} align 64, !nontemporal
// CHECK: store <16 x i32> {{.*}}, align 8{{$}}
// CHECK: "nadir.lanes", i64 1}
// FINAL-LABEL: kernel "whole_lines"
kernel void whole_lines(global uint16 *out, global const uint16 *in) { out[get_global_id(0)] = 2 * in[get_global_id(0)]; }
