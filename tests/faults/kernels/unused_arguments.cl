//: 64 2 3 -O2
// The optimizer leaves the arguments that `pick` does not use undefined. `spare` makes the module a library.
uint spare(uint x) { return x + 1; }
__attribute__((noinline)) uint pick(uint unused, uint index, uint alsoUnused, global const uint *in) {
    return in[index];
}
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    out[g] = pick(in[0], g + n, in[1], in);
}
kernel void expect(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = in[get_global_id(0) + n]; }
