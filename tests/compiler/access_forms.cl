// RUN: %bitcode -fno-unroll-loops | %translate | %compiler avx2 --print-ir 64 --after=clean-vectors 2>&1 | %check
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

// CHECK-LABEL: kernel "wrapped"
// CHECK: load <16 x i32>
kernel void wrapped(global uint *out, global const uint *in, int n) {
    int x = get_global_id(0);
    out[x] = in[x == 0 ? n : x - 1];
}

// CHECK-LABEL: kernel "far_partner"
// CHECK: load <16 x i32>
kernel void far_partner(global uint *out, global const uint *in) { out[get_global_id(0)] = in[get_global_id(0) ^ 64]; }

// Global memory has no padding.
// CHECK-LABEL: kernel "near_partner"
// CHECK-NOT: {{load <|permd}}
kernel void near_partner(global uint *out, global const uint *in) { out[get_global_id(0)] = in[get_global_id(0) ^ 2]; }

// CHECK-LABEL: kernel "local_partner"
// CHECK: @llvm.x86.avx2.permd
kernel void local_partner(global uint *out, local uint *in, int distance) {
    out[get_global_id(0)] = in[(int)get_local_id(0) ^ distance];
}

// CHECK-LABEL: kernel "shuffled"
// CHECK: @llvm.x86.avx2.permd
// CHECK-NOT: extractelement
kernel void shuffled(global uint *p, uint distance) {
    p[get_global_id(0)] = sub_group_shuffle_xor(p[get_global_id(0)], distance);
}

// CHECK-LABEL: kernel "records"
// CHECK-NOT: gather
// CHECK-COUNT-16: load <4 x float>
kernel void records(global float *out, global const float4 *in, global const int *places) {
    float4 record = in[places[get_global_id(0)]];
    out[get_global_id(0)] = record.x * record.y + record.z * record.w;
}

// CHECK-LABEL: kernel "by_grid"
// CHECK: @llvm.prefetch
// CHECK: <64 x i32>
kernel void by_grid(global uint *p, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        p[i]++;
}

// CHECK-LABEL: kernel "by_group"
// CHECK-NOT: @llvm.prefetch
kernel void by_group(global uint *p, int n) {
    for (int i = get_local_id(0); i < n; i += get_local_size(0))
        p[i]++;
}
