// The Khronos translator would write only 32 bits of these cases.
kernel void k(global uint *out, global const long *x) {
    size_t g = get_global_id(0);
    switch ((_BitInt(40))x[g]) { case 1: out[g] = 1; break; case -1: out[g] = 2; break; case 0x100000001: out[g] = 3; }
    switch ((_BitInt(128))x[g] << 40) { case (_BitInt(128))1 << 40: out[g] += 10; break; case -((_BitInt(128))1 << 40): out[g] += 20; break; case (_BitInt(128))0x100000001 << 40: out[g] += 30; }
}
