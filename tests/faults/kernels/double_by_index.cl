//: 32 1 2 -O0
// A vector of doubles, indexed at run time.
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    double4 values = convert_double4(vload4(g, in));
    out[g] = values[n] * 0.5 + values[g & 3] * 0.25;
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    out[g] = (2ul * in[4 * g + n] + in[4 * g + (g & 3)]) / 4;
}
