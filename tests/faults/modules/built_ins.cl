// A function of each family of OpenCL C's built-ins. The test builds this as usual, and with them as imports.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define PUT(value) *to++ = (value)

kernel void k(global uint *out, global const uint *in, uint n) {
    local uint copied[64], count;
    uint g = get_global_id(0), l = get_local_id(0), x = in[g], y = in[g + 256];
    global uint *to = out + 64 * (g + 1);
    float f = (x & 0xffff) / 256.0f, whole;
    PUT(get_group_id(0) + get_num_groups(0) + get_local_size(0) + get_global_size(0) + get_global_offset(0));
    PUT(get_work_dim() + get_global_linear_id() + get_local_linear_id() + get_enqueued_local_size(0));
    PUT(get_global_id(l % 5) + 1000 * get_local_size(l % 5));

    if (l == 0) count = 0;
    event_t copy = async_work_group_copy(copied, in, 64, 0);
    wait_group_events(1, &copy);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    atomic_max((global int *)out, (int)x);
    atomic_max(out + 1, x);
    atomic_cmpxchg(out + 2, 0, 7);
    atomic_fetch_add_explicit((global atomic_uint *)out + 3, x, memory_order_relaxed, memory_scope_device);
    atomic_fetch_xor((global atomic_uint *)out + 4, x);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    PUT(count + copied[63 - l]);
    PUT(work_group_reduce_max((int)x));
    PUT(work_group_scan_inclusive_add(x));
    PUT(work_group_broadcast(x, 3) + work_group_any(x & 1));
    PUT(sub_group_reduce_min(x) + sub_group_broadcast(x, 1) + get_sub_group_local_id() + get_sub_group_id());

    PUT(as_uint(sin(f) + pow(f, 1.5f) + ldexp(f, 3) + native_sqrt(f)));
    PUT(as_uint(fract(f, &whole)));
    PUT(as_uint(whole));
    PUT(as_uint(dot((float4)(f), (float4)(1, 2, 4, 8)) + length((float2)(f, 1))));
    PUT(as_uint(clamp((float2)(f), 10.0f, 100.0f).y + fmax((float2)(f), 50.0f).x + step(9.0f, (float2)(f)).x));
    PUT(max((int)x, (int)y));
    PUT(max(x, y));
    PUT(mul_hi(x, y) + clz(x) + popcount(y) + rotate(x, y) + add_sat(x, y) + abs((int)x));
    PUT(convert_uchar_sat(f * 2) + convert_int_rtp(f) + convert_short_sat((int)x));
    PUT(as_uint(convert_float_rtz(x)));
    PUT(isless(f, 99.0f) + 2 * isnan(f) + 4 * isgreater((float2)(f), (float2)(99)).y + 8 * any((int2)(x, y)));
    PUT(select(x, y, x & 1) + bitselect(x, y, 0xff00u) + shuffle((uint2)(x, y), (uint2)(x, y)).x);
    PUT(to_global((uint *)out) != 0);
    vstore3(vload3(g, in), 0, to);
    vstore_half_rtp(f, 0, (global half *)(to + 3));
    to[4] = as_uint(vload_half(0, (global half *)(to + 3)));
}
