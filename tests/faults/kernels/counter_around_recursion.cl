//: 256 3 3 -O2
// A counter that is the same in all lanes lives across recursion to depths that differ, and in a loop with two entries.
__attribute__((noinline)) uint pong(uint depth, uint x);
uint ping(uint depth, uint x) { return depth == 0 ? x : pong(depth - 1, x) * 3 + x; }
__attribute__((noinline)) uint pong(uint depth, uint x) { return depth == 0 ? x : ping(depth - 1, x) * 3 + x; }
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), sum = 0, left = n, x = g;
    for (uint i = 0; i < n; i++) sum += ping(in[g] % 8, g);
    if (in[g] & 8) goto middle;
top:
    x += 7;
middle:
    while (x % 5 != 0) x += 3;
    out[g + 1000] += x;
    if (left-- != 0) { if (get_group_id(0) != 1) goto top; goto middle; }
    out[g] = sum;
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), one = g, x = g;
    for (uint depth = 0; depth < in[g] % 8; depth++) one = one * 3 + g;
    out[g] = one * n;
    for (uint round = 0; round <= n; round++) {
        x += (round == 0 ? !(in[g] & 8) : get_group_id(0) != 1) ? 7 : 0;
        while (x % 5 != 0) x += 3;
        out[g + 1000] += x;
    }
}
