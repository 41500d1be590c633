// Kernels for tests of when, how often and with which arguments a launch runs. No two launches commute.

kernel void fold(global uint *values, uint amount) {
    size_t i = get_global_id(0);
    values[i] = values[i] * 31 + amount + get_local_id(0);
}

kernel void fold_from(global uint *values, uint amount, global const uint *from) {
    size_t i = get_global_id(0);
    values[i] = values[i] * 33 + amount + from[i];
}

typedef struct {
    global uint *address;
    uint amount;
} Reference;

kernel void echo(global ulong *out, uchar a, ushort b, ulong c, uint4 d, Reference e, global uint *optional) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d.w, out[4] = *e.address + e.amount;
    out[5] = optional != 0 ? *optional : 0;
}

// The result is 3 * count unless the two arrays overlap.
kernel void sum_locals(global uint *out, uint count, volatile local uint *ones, volatile local uint *twos) {
    for (uint i = 0; i < count; i++)
        ones[i] = 1;
    for (uint i = 0; i < count; i++)
        twos[i] = 2;
    uint sum = 0;
    for (uint i = 0; i < count; i++)
        sum += ones[i] + twos[i];
    *out = sum;
}

// No argument points to the memory that it reads.
kernel void follow(global uint *out, global const ulong *address) { *out = *(global const uint *)*address; }
