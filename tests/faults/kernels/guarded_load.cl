// The test puts `in` so that the vectors of the first n work-items are the last that are mapped.
kernel void k(global uint4 *out, global const uint *in, uint n) {
    size_t id = get_global_id(0);
    if (id < n) out[id] = vload4(0, in + id * 33);
}
