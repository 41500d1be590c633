// Division and conversion of integers that no register holds. BITS is their width.
typedef unsigned _BitInt(BITS) Unsigned;
typedef _BitInt(BITS) Signed;
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

Unsigned load(global const ulong *words) {
    Unsigned value = 0;
    for (int i = BITS / 64; i-- > 0;) value = value << 64 | words[i];
    return value;
}

void store(global ulong *words, Unsigned value) {
    for (int i = 0; i < BITS / 64; i++) words[i] = value >> 64 * i;
}

// Every number has a place of four words.
kernel void divide(global ulong *out, global const ulong *xs, global const ulong *ys) {
    size_t i = get_global_id(0);
    Unsigned x = load(xs + 4 * i), y = load(ys + 4 * i);
    // Without `volatile`, clang would derive each remainder from its quotient.
    volatile Unsigned again = y;
    store(out + 16 * i, x / y);
    store(out + 16 * i + 4, x % again);
    store(out + 16 * i + 8, (Signed)x / (Signed)y);
    store(out + 16 * i + 12, (Signed)x % (Signed)again);
}

kernel void to_reals(global double *out, global const ulong *xs) {
    size_t i = get_global_id(0);
    Unsigned x = load(xs + 4 * i);
    vstore4((double4)((double)x, (double)(Signed)x, (float)x, (float)(Signed)x), i, out);
}

kernel void from_reals(global ulong *out, global const double *xs) {
    size_t i = get_global_id(0);
    store(out + 16 * i, (Unsigned)fabs(xs[i]));
    store(out + 16 * i + 4, (Signed)xs[i]);
    store(out + 16 * i + 8, (Signed)(float)xs[i]);
    store(out + 16 * i + 12, (Signed)(half)fmod(trunc(xs[i]), 1024.0));
}
