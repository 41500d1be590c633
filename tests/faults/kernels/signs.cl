//: 1 1 0 -O2
// Run with n = 0: the signs of zeros, and of the gamma function where that overflows.
kernel void k(global uint *out, global const uint *in, uint n) {
    float zero = -(float)n;
    int exponent;
    int2 signs;
    out[0] = as_uint(sin(zero)); out[1] = as_uint(frexp(zero, &exponent));
    vstore2(as_uint2(ceil(zero - 0.25)), 1, out); vstore2(as_uint2(floor((double)zero)), 2, out);
    vstore2(convert_uint2(fabs(lgamma_r((double2)(300.0, -200.5) + n, &signs))), 3, out);
    vstore2(as_uint2(signs), 4, out);
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    out[0] = out[1] = out[3] = out[5] = 0x80000000;
    out[6] = 1409; out[7] = 864; out[8] = 1; out[9] = -1;
}
