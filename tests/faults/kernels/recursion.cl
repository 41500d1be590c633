//: 50 3 100 -O0
// Recursion to a depth that differs between work-items, with private arrays, structures by value, and ids.
typedef struct { uint a; ulong b; uchar3 c; } Triple;
uint fib(uint i) { return i < 2 ? i : fib(i - 1) + fib(i - 2); }
uint odd(uint i, uint *seen);
uint even(uint i, uint *seen) {
    uint own[5] = {i, i + 1, i + 2, i + 3, get_global_id(0)};
    seen[i % 4] += i;
    return (i == 0 ? 0 : odd(i - 1, own)) + own[i % 5] + own[(i + 3) % 4];
}
uint odd(uint i, uint *seen) { seen[i % 4] ^= 1; return i == 0 ? 0 : even(i - 1, seen); }
Triple spin(Triple t, uint i) { t.a += i; t.b *= 3; t.c.z++; return i == 0 ? t : spin(t, i - 1); }
kernel void k(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), seen[4] = {0};
    Triple first = {g, g, (uchar3)1}, last = spin(first, in[g] % 9);
    vstore4((uint4)(fib(in[g] % 12), even(in[g] % n, seen), last.a + last.b + last.c.z, first.a), g, out);
}
kernel void expect(global uint *out, global const uint *in, uint n) {
    uint g = get_global_id(0), a = 0, b = 1, sum = 0, spins = in[g] % 9, power = 3;
    for (uint i = 0; i < in[g] % 12; i++) b += a, a = b - a;
    for (int i = in[g] % n; i >= 0; i -= 2) {
        uint own[5] = {i, i + 1, i + 2, i + 3, g};
        if (i >= 1) own[(i - 1) % 4] ^= 1;
        if (i >= 2) own[(i - 2) % 4] += i - 2;
        sum += own[i % 5] + own[(i + 3) % 4];
    }
    for (uint i = 0; i < spins; i++) power *= 3;
    vstore4((uint4)(a, sum, g + spins * (spins + 1) / 2 + g * power + spins + 2, g), g, out);
}
