//: 64 2 1 nadir
// The flags and scopes of barriers and fences need not be constants, and a function may be only `inline`.
inline void meet(cl_mem_fence_flags flags, memory_scope scope) {
    mem_fence(flags);
    atomic_work_item_fence(flags, flags ? memory_order_release : memory_order_relaxed, scope);
    work_group_barrier(flags, scope);
}
kernel void k(global uint *out, global const uint *in, uint n) {
    local uint l[64];
    l[get_local_id(0)] = in[get_global_id(0)];
    meet(n ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE, n ? memory_scope_work_group : memory_scope_device);
    out[get_global_id(0)] = l[63 - get_local_id(0)];
    barrier(n);
}
kernel void expect(global uint *out, global const uint *in, uint n) { out[get_global_id(0)] = in[get_global_id(0) ^ 63]; }
