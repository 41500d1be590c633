// Kernels that need more of a thread than its registers.
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

enum { LIVE = 160 };

// All the values are alive in each round.
__attribute__((intel_reqd_sub_group_size(16))) kernel void crowded(global uint *values, int rounds) {
    uint live[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; ++i)
        live[i] = values[get_global_id(0)] + i;
#pragma nounroll
    for (int round = 0; round < rounds; ++round)
#pragma unroll
        for (int i = 0; i < LIVE; ++i)
            live[i] += live[(i + 1) % LIVE] ^ round;
    uint sum = 0;
#pragma unroll
    for (int i = 0; i < LIVE; ++i)
        sum ^= live[i];
    values[get_global_id(0)] = sum;
}

static __attribute__((noinline)) int position(void) {
    if (get_global_linear_id() == 7)
        printf("%s of %d\n", "seventh", (int)get_num_groups(0));
    return get_local_id(0) + 10 * get_local_id(1) + 100 * get_group_id(0) + 1000 * get_local_size(0);
}

static __attribute__((noinline)) int nothing(void) { return -1; }

kernel void call_for_position(global int *out, int which) {
    out[get_global_linear_id()] = (which != 0 ? position : nothing)();
}

kernel void flood(void) {
    for (int i = 0; i < 60; ++i)
        printf("%v16ld\n", (long16)i);
}
