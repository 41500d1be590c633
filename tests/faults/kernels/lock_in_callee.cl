//: 64 2 0 -O2
// A lock that is tried in a function of its own, by a kernel that has a work-group's collective.
__attribute__((noinline)) bool try_lock(global atomic_uint *lock) { return atomic_exchange(lock, 1) == 0; }
kernel void k(global uint *out, global const uint *in, uint n) {
    global atomic_uint *lock = (global atomic_uint *)out + 1;
    uint sum = work_group_reduce_add(in[get_global_id(0)]);
    while (!try_lock(lock)) {}
    out[0] += sum;
    atomic_store(lock, 0);
}
kernel void expect(global uint *out, global const uint *in, uint n) { atomic_add(out, in[get_global_id(0)] * 64); }
