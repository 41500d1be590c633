// Each work-item writes its results side by side, in the order of the model in group_test.cpp.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void work_group(global const int *in, global long *out) {
    int x = in[get_global_id(2) / get_local_size(2) * get_local_size(0) * get_local_size(1) * get_local_size(2) +
               get_local_linear_id()];
    out += 12 * (get_group_id(2) * get_local_size(0) * get_local_size(1) * get_local_size(2) + get_local_linear_id());
    *out++ = work_group_reduce_add(x);
    *out++ = work_group_reduce_min((long)x << 32);
    *out++ = work_group_reduce_max((uint)x);
    *out++ = work_group_reduce_add((double)x);
    *out++ = work_group_scan_inclusive_add((float)x);
    *out++ = work_group_scan_exclusive_add(x);
    *out++ = work_group_scan_exclusive_max(x);
    *out++ = work_group_any(x == 99) != 0;
    *out++ = work_group_all(x > -99) != 0;
    *out++ = work_group_broadcast(x, 0);
    *out++ = work_group_broadcast((float)x, get_local_size(0) - 1, get_local_size(1) / 2, get_local_size(2) - 1);
    for (int round = 0; round < 3; ++round)
        x += work_group_reduce_max(x);
    *out++ = x;
}

kernel void copy_strided(global const int3 *in, global int3 *out, int count) {
    local int3 tile[100];
    event_t copied = async_work_group_strided_copy(tile, in, count, 2, 0);
    wait_group_events(1, &copied);
    copied = async_work_group_copy(out, tile, count, 0);
    wait_group_events(1, &copied);
}
