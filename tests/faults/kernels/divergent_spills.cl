//: 64 1 0 -O2
// Twelve longs for each of 32 lanes do not fit an Intel GPU's registers, and are spilled while some lanes rest.
#define EACH(F) F(0, 1) F(1, 2) F(2, 3) F(3, 4) F(4, 5) F(5, 6) F(6, 7) F(7, 8) F(8, 9) F(9, 10) F(10, 11) F(11, 0)
#define LOAD(i, next) ulong a##i = in[g + 64 * i];
#define STEP(i, next) if (i != g % 32) a##i += a##i * a##next;
#define STORE(i, next) out[g + 64 * i] = a##i;
__attribute__((intel_reqd_sub_group_size(32)))
kernel void k(global ulong *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    EACH(LOAD)
    for (uint round = 0; round < 2 + n + g % 2; round++) { EACH(STEP) }
    EACH(STORE)
}
kernel void expect(global ulong *out, global const uint *in, uint n) {
    uint g = get_global_id(0);
    for (uint i = 0; i < 12; i++) out[g + 64 * i] = in[g + 64 * i];
    for (uint i = 0; i < 12 * (2 + g % 2); i++)
        if (i % 12 != g % 32) out[g + i % 12 * 64] *= 1 + out[g + (i + 1) % 12 * 64];
}
