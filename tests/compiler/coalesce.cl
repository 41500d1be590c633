// RUN: %bitcode -fno-unroll-loops | %translate | %compiler avx2 --print-ir 64 --after=coalesce 2>&1 | %check

// CHECK-LABEL: kernel "pairs"
// CHECK: load <2 x i32>
// CHECK: store <2 x i32>
kernel void pairs(global uint *out, global const uint *in) {
    size_t i = 2 * get_global_id(0);
    uint first = in[i], second = in[i + 1];
    out[i] = first + second;
    out[i + 1] = first - second;
}

// Each of these is one load for all lanes as it is.
// CHECK-LABEL: kernel "neighbours"
// CHECK-NOT: load <
kernel void neighbours(global uint *out, global const uint *in) {
    size_t i = get_global_id(0);
    out[i] = in[i] + in[i + 1];
}

// CHECK-LABEL: kernel "interleaved"
// CHECK-NOT: {{load|store}} <
kernel void interleaved(global uint *out, global const uint *in) {
    size_t i = 2 * get_global_id(0);
    out[i] = in[i];
    out[i + 1] = in[i + 1];
}

// CHECK-LABEL: kernel "with_gap"
// CHECK-NOT: load <
kernel void with_gap(global uint *out, global const uint *in) {
    size_t i = get_global_id(0);
    out[i] = in[8 * i] + in[8 * i + 2];
}

// CHECK-LABEL: kernel "row_of_bytes"
// CHECK: load <4 x i32>
kernel void row_of_bytes(global uint *out, global const uchar *in, ulong n) {
    uint hash = 0;
    for (ulong k = 0; k < n; k++)
        hash = hash * 31 + in[get_global_id(0) * n + k];
    out[get_global_id(0)] = hash;
}

// CHECK-LABEL: kernel "ragged_rows"
// CHECK-NOT: load <
kernel void ragged_rows(global uint *out, global const uint *in, ulong n) {
    uint hash = 0;
    for (ulong k = 0; k < get_global_id(0); k++)
        hash = hash * 31 + in[get_global_id(0) * n + k];
    out[get_global_id(0)] = hash;
}

// CHECK-LABEL: kernel "narrow_vectors"
// CHECK-NOT: {{load|store}} <{{[0-9]+}} x i{{8|16}}>
// CHECK: load <2 x i32>
// CHECK: store i32
kernel void narrow_vectors(global short2 *out, global const uchar4 *in, global const ulong *places) {
    global const uchar4 *pair = in + places[get_global_id(0)];
    out[get_global_id(0)] = as_short2(pair[0] + pair[1]) + (short)1;
}

// Two bytes do not fill a word.
// CHECK-LABEL: kernel "half_a_word"
// CHECK: load <2 x i8>
kernel void half_a_word(global uchar2 *out, global const uchar2 *in) {
    out[get_global_id(0)] = in[get_global_id(0)] + (uchar)1;
}

// CHECK-LABEL: kernel "by_lane"
// CHECK: load <2 x i32>
kernel void by_lane(global uint *out, global const uint *in) {
    size_t i = 8 * (size_t)get_sub_group_local_id();
    out[get_global_id(0)] = in[i] + in[i + 1];
}
