//: 32 1 100 -O0
// A function changes a structure that it has got by value.
typedef struct { ulong words[5]; } Five;
__attribute__((noinline)) ulong raise(Five five, uint by) { return five.words[1] += by; }
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    Five five = {{0, g, 2, 3, 4}};
    out[g] = raise(five, n);
    out[g + 32] = five.words[1];
}
kernel void expect(global uint *out, global const uint *in, uint n) { uint g = get_global_id(0); out[g] = g + n, out[g + 32] = g; }
