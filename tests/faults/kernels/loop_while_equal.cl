//: 64 2 1 -O2
// A loop of one block that repeats while a value equals a uniform one. Its last round has another value.
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), i = g, sum = 0, bits;
    do {
        bits = in[i++] & 3;
        sum = sum * 5 + bits;
    } while (bits == n);
    out[g] = sum;
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), i = g, sum = 0;
    while ((in[i] & 3) < n + 1 && (in[i] & 3) + 1 > n) sum = sum * 5 + n, i++;
    out[g] = sum * 5 + (in[i] & 3);
}
