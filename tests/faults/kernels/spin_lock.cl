//: 64 4 0 -O2
// A lock, in the form that is safe for lanes in step until an optimizer moves the critical section out of the loop.
kernel void k(global uint *out, global const uint *in, uint n) {
    global atomic_uint *lock = (global atomic_uint *)out + 1;
    for (bool done = false; !done;) {
        if (atomic_exchange(lock, 1) == 0) {
            out[0] += in[get_global_id(0)];
            atomic_store(lock, 0);
            done = true;
        }
    }
}
kernel void expect(global uint *out, global const uint *in, uint n) { atomic_add(out, in[get_global_id(0)]); }
