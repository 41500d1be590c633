// Each work-item counts itself, and the first reports what it knows of the launch.
#define REPORT                                                                                   \
    atomic_inc(out);                                                                             \
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0) {                           \
        out[1] = get_work_dim();                                                                 \
        for (int d = 0; d < 3; d++) out[2 + d] = get_num_groups(d), out[5 + d] = get_global_size(d); \
    }

kernel void report(global uint *out) { REPORT }

// A recursive function reads them from the block of implicit arguments.
__attribute__((noinline)) static void descend(global uint *out, uint depth) {
    if (depth == 0) {
        REPORT
    } else {
        descend(out, depth - 1);
        out[8] = depth;
    }
}

kernel void report_in_call(global uint *out) { descend(out, get_global_offset(0) + 1); }

kernel void wait_for_flag(global atomic_int *flag) {
    while (atomic_load_explicit(flag, memory_order_acquire, memory_scope_all_svm_devices) == 0) {}
}
