//: 128 2 7 -O0
// A private array whose size is no multiple of four. `spare` makes the module a library, which keeps it in memory.
uint spare(uint x) { return x + 1; }
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), sum = 0;
    uchar bytes[7];
    for (uint i = 0; i < 7; i++) bytes[i] = g + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    bytes[in[g] % n] += 100;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < 7; i++) sum = sum * 33 + bytes[i];
    out[g] = sum;
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    for (uint i = 0; i < 7; i++) out[g] = out[g] * 33 + (uchar)(g + i + (i == in[g] % n ? 100 : 0));
}
