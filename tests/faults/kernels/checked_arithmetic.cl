//: 64 1 0 nadir
// The translator has no instruction for the signed forms of these.
constant int edges[8] = {0, 1, -1, 2, 46341, -65536, INT_MAX, INT_MIN};
kernel void k(global int *out, global const uint *in, uint n) {
    int g = get_global_id(0), x = edges[g / 8], y = edges[g % 8], sum, difference, product;
    out[4 * g] = __builtin_add_overflow(x, y, &sum) + 2 * __builtin_sub_overflow(x, y, &difference) +
                 4 * __builtin_mul_overflow(x, y, &product);
    vstore3((int3)(sum, difference, product), 0, out + 4 * g + 1);
}
kernel void expect(global int *out, global const uint *in, uint n) {
    int g = get_global_id(0);
    long x = edges[g / 8], y = edges[g % 8];
    out[4 * g] = (x + y != (int)(x + y)) + 2 * (x - y != (int)(x - y)) + 4 * (x * y != (int)(x * y));
    vstore3((int3)((int)(x + y), (int)(x - y), (int)(x * y)), 0, out + 4 * g + 1);
}
