//: 64 2 3 -O2
// The high word of a product is scaled, in a loop that changes only one of the three factors.
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), factor = in[g], sum = 0;
#pragma nounroll
    for (uint i = 0; i < n; i++)
        sum = sum * 3 + mul_hi(in[i], factor) * g;
    out[g] = sum;
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    for (uint i = 0; i < n; i++) {
        volatile uint high = mul_hi(in[i], in[g]);
        out[g] = out[g] * 3 + high * g;
    }
}
