#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void global_atomics(global int *cells, global long *wide, global const int *in) {
    int value = in[get_global_id(0)];
    atomic_add(&cells[0], value);
    atomic_sub(&cells[1], value);
    atomic_min(&cells[2], value);
    atomic_max(&cells[3], value);
    atomic_xor(&cells[4], value);
    if (value % 3 == 0)
        atomic_inc(&cells[5]);
    atomic_or(&cells[6], 1 << (value & 15));
    atomic_and(&cells[7], ~(1 << (value & 15)));
    atom_add(wide, (long)value << 20);
}

kernel void tickets(global int *next, global int *out) { out[get_global_id(0)] = atomic_inc(next); }

kernel void local_tickets(global int *out) {
    local int next;
    if (get_local_id(0) == 0)
        next = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = atomic_inc(&next);
}

kernel void compare_exchange(global int *total) {
    int seen = 0;
    for (int old; (old = atomic_cmpxchg(total, seen, seen + 3)) != seen;)
        seen = old;
}

// Neighbours share a cell. The first of each four exchanges 0 for 0, and the others try to put their numbers in.
kernel void claim(global int *cells, global int *found) {
    int i = get_global_id(0);
    found[i] = atomic_cmpxchg(&cells[i / 4], 0, i % 4 == 0 ? 0 : i);
}

kernel void float_atomics(global atomic_float *cells) {
    float value = get_global_id(0) % 8;
    atomic_fetch_add_explicit(&cells[0], value, memory_order_relaxed, memory_scope_device);
    atomic_fetch_max_explicit(&cells[1], value, memory_order_relaxed, memory_scope_device);
}
