// Each work-item writes its results side by side, in the order of the model in group_test.cpp.

static void exchange(global const int *in, global long *out) {
    size_t item = get_local_linear_id();
    int x = in[item];
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    out += 24 * item;
    *out++ = get_sub_group_id();
    *out++ = size;
    *out++ = get_num_sub_groups();
    *out++ = sub_group_reduce_add((char)x);
    *out++ = sub_group_scan_inclusive_min((float)x);
    *out++ = sub_group_scan_exclusive_add((long)x);
    *out++ = sub_group_broadcast(x, size - 1);
    *out++ = sub_group_any(x > 80) != 0;
    *out++ = sub_group_shuffle((short)x, (uint)(x + 100) % size);
    *out++ = intel_sub_group_shuffle((float2)(0, x), size - 1 - lane).y;
    *out++ = sub_group_clustered_reduce_xor(x, 4);
    *out++ = get_sub_group_ge_mask().x;
    *out++ = sub_group_ballot_exclusive_scan(sub_group_ballot(x > 0));
    if (x % 3 != 0) {
        *out++ = sub_group_ballot(1).x;
        *out++ = sub_group_elect() != 0;
        *out++ = sub_group_broadcast_first(x);
        *out++ = sub_group_non_uniform_reduce_max(x);
        *out++ = sub_group_non_uniform_scan_inclusive_mul((long)(x % 3));
        *out++ = sub_group_non_uniform_all_equal(x > -80) != 0;
        *out++ = sub_group_non_uniform_scan_exclusive_logical_and(x > -50) != 0;
    } else {
        out += 7;
    }
    // The lanes leave the loop at different times.
    for (int round = 0; round < (x & 3); ++round)
        *out += sub_group_non_uniform_reduce_add(1);
    ++out;
    if (size == get_max_sub_group_size()) {
        *out++ = intel_sub_group_shuffle_down(x, -x, lane % 3 % size);
        *out++ = intel_sub_group_shuffle_up(-x, x, 1);
        *out++ = sub_group_rotate(x, 3);
    }
}

// Swaps the two halves of each sub-group's block.
static void swap_blocks(global uint *values) {
    values += 2 * get_sub_group_id() * get_max_sub_group_size();
    intel_sub_group_block_write2(values, intel_sub_group_block_read2(values).yx);
}

// A module with a kernel that a device cannot have does not build, so each has one.
#if SIZE != 0
__attribute__((intel_reqd_sub_group_size(SIZE)))
#endif
#ifdef BLOCKS
kernel void run(global uint *values) { swap_blocks(values); }
#else
kernel void run(global const int *in, global long *out) { exchange(in, out); }
#endif
