// Kernels for what Xe-LP does in its own way.

// Without Nadir's options, the compiler reaches both buffers through a binding table.
kernel void add_to(global int *out, global const int *in, int amount) {
    out[get_global_id(0)] = in[get_global_id(0)] + amount;
}

// It takes no local ids.
kernel void number_groups(global int *out, int first) { out[get_group_id(0)] = first + get_group_id(0); }

// The index is not known, so the array lies in scratch memory. A neighbour with too little would overwrite one end.
#define SHUFFLE(SIZE)                                                                                                  \
    kernel void shuffle_##SIZE(global int *values, int step) {                                                         \
        int own[SIZE];                                                                                                 \
        for (int i = 0; i < SIZE; ++i)                                                                                 \
            own[i * step % SIZE] = values[get_global_id(0)] + i;                                                       \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                                  \
        values[get_global_id(0)] = own[step] + own[(SIZE - 1) * step % SIZE];                                          \
    }
SHUFFLE(64)
SHUFFLE(256)
