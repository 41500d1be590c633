// The optimizer makes the selector 62 bits wide, and the Khronos translator then writes 32 bits of each case.
kernel void k(global ulong *p) {
    switch (p[0] >> 2) { case 1: p[1] = 5; break; case 0x100000002: p[2] = 6; break; case 7: p[3] = 7; }
}
