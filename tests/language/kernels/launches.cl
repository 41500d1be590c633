kernel void record_ids(global ulong *out) {
    global ulong *own = out + 6 * get_global_linear_id();
    for (int d = 0; d < 3; ++d) {
        own[d] = get_global_id(d);
        own[3 + d] = get_global_offset(d);
    }
}

kernel void count_groups(global int *total, int weight) {
    if (get_local_linear_id() == 0)
        atomic_add(total, weight);
}

kernel void count_items(global int *cells) { atomic_add(&cells[get_global_id(0) % 4], 1); }

// Each leaves words that are not 0 all over the memory of its kind.
kernel void litter_private(global uint *out, uint step) {
    uint table[4096];
    for (uint i = 0; i < 4096; i++)
        table[i * step % 4096] = ~(i + get_global_id(0));
    out[get_global_id(0)] = table[get_global_id(0) * step % 4096];
}

kernel void litter_local(global uint *out, uint step) {
    local uint table[8192];
    for (uint i = get_local_id(0); i < 8192; i += get_local_size(0))
        table[i * step % 8192] = ~i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = table[get_global_id(0) * step % 8192];
}

kernel void reverse(global short *values, local short *copy, short bias) {
    copy[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = copy[get_local_size(0) - 1 - get_local_id(0)] + bias;
}

enum { DEVICE_SCOPE = 1, ORDERS_GLOBAL_MEMORY = 0x210 };
__attribute__((overloadable, convergent)) void __spirv_ControlBarrier(int waiting, int memory, int semantics);

// In each round every work-item takes the value of the one a whole group further on.
// Intel's OpenCL C has this name for the same barrier.
void global_barrier(void);

kernel void rotate_across_groups(global int *values, int rounds) {
    size_t i = get_global_id(0), source = (i + get_local_size(0)) % get_global_size(0);
    for (int round = 0; round < rounds; ++round) {
        int value = values[source];
        __spirv_ControlBarrier(DEVICE_SCOPE, DEVICE_SCOPE, ORDERS_GLOBAL_MEMORY);
        values[i] = value + 1;
        global_barrier();
    }
}

__attribute__((reqd_work_group_size(32, 2, 1), vec_type_hint(float4), intel_reqd_sub_group_size(32)))
kernel void with_attributes(void) {}
