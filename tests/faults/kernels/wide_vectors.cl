//: 4 1 0 nadir
// clang's vectorizers would make vectors of 64 and of 32 elements here, and reductions of them.
kernel void k(global float *out, global const uint *in, uint n) {
    size_t g = get_global_id(0);
    float16 a[4];
    for (int i = 0; i < 4; i++) a[i] = convert_float16(vload16(4 * g + i, in) & 255);
    float *all = (float *)a;
    uint mixed = 0;
#pragma unroll
    for (int i = 0; i < 64; i++) out[65 * g + i] = all[i] * 2 + 1;
#pragma unroll
    for (int i = 0; i < 32; i++) mixed ^= in[32 * g + i] & 255;
    out[65 * g + 64] = mixed;
}
kernel void expect(global float *out, global const uint *in, uint n) {
    size_t g = get_global_id(0);
    uint mixed = 0;
    for (uint i = n; i < 64 + n; i++) out[65 * g + i] = (in[64 * g + i] & 255) * 2 + 1;
    for (uint i = n; i < 32 + n; i++) mixed ^= in[32 * g + i] & 255;
    out[65 * g + 64] = mixed;
}
