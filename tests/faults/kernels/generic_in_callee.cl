//: 64 2 0 -O2
// A function that is not inlined writes its caller's array, and global memory, through generic pointers.
__attribute__((noinline)) void bump(uint *p, uint i) { p[i & 3] = p[i & 3] * 33 + i; }
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), own[4] = {g, 1, 2, 3};
    out[4 * g] = 5;
    bump(own, in[g]);
    bump(out + 4 * g, n);
    out[4 * g + 1] = own[0] + own[1] + own[2] + own[3] + out[4 * g];
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), i = in[g];
    out[4 * g] = 165;
    out[4 * g + 1] = g + 6 + (i & 3 ? i & 3 : g) * 32 + i + 165;
}
