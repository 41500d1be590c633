//: 4 1 0 nadir
// clang's vectorizers would make <64 x float> of the array, and SPIR-V has no such type.
kernel void k(global float *out, global const uint *in, uint n) {
    size_t g = get_global_id(0);
    float a[64];
#pragma unroll
    for (int i = 0; i < 64; i++) a[i] = in[64 * g + i] & 255;
    for (uint round = 0; round < n + 2; round++)
#pragma unroll
        for (int i = 0; i < 64; i++) a[i] = a[i] * 2 + round;
#pragma unroll
    for (int i = 0; i < 64; i++) out[64 * g + i] = a[i];
}
kernel void expect(global float *out, global const uint *in, uint n) {
    for (size_t i = 64 * get_global_id(0); i < 64 * get_global_id(0) + 64; i++) out[i] = (in[i] & 255) * 4 + 1;
}
