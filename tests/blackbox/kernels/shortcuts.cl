// Kernels that lead the host's compiler down each of its shortcuts, or up to the edge of one.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define ADD(type, place, value) atomic_fetch_add_explicit((global type *)(place), value, memory_order_relaxed)

kernel void count(global uint *narrow, global ulong *wide, global uint *total, global const uint *keys) {
    uint key = keys[get_global_id(0)];
    ADD(atomic_uint, narrow + key, 3);
    if (key % 3 != 0) {
        atomic_fetch_sub_explicit((global atomic_ulong *)wide + key, 1UL << 31, memory_order_relaxed);
        ADD(atomic_uint, total, key);
    }
}

kernel void add_then_read(global uint *out, global uint *counters, global uint *same) {
    size_t i = get_global_id(0);
    ADD(atomic_uint, counters + i, 5);
    out[i] = same[i];
}

kernel void reserve(global uint *starts, global uint *end, global const uint *lengths) {
    size_t i = get_global_id(0);
    if (lengths[i] != 0)
        starts[i] = ADD(atomic_uint, end, lengths[i]);
}

kernel void take_turns(global uint *turn) {
    while (atomic_load_explicit((global atomic_uint *)turn, memory_order_relaxed) < get_global_id(0)) {
    }
    ADD(atomic_uint, turn, 1);
}

kernel void number(global uint *out, uint gap) {
    uint i = get_global_id(0);
    if (i % gap != 0)
        out[i] = i;
}

kernel void column(global uint *out, global const uint *in, int stride, int first, int end) {
    int i = get_global_id(0);
    if (i >= first && i < end)
        out[i] = in[(i - first) * stride];
}

kernel void fold(global uint *sums, global const uint *in, local uint *part, uint items) {
    uint l = get_local_id(0), row = get_local_id(1) * get_local_size(0);
    part[row + l] = in[get_global_linear_id()];
    for (uint left = items; left > 1; left = (left + 1) / 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < left / 2)
            part[row + l] += part[row + l + (left + 1) / 2];
    }
    if (l == 0)
        sums[get_global_id(1) * get_num_groups(0) + get_group_id(0)] = part[row];
}
