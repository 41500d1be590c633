// RUN: %bitcode -O0 | %translate | %compiler avx2 --print-ir --after=leave-after-faults 2>&1 | %check

uint recurse(uint n) { return n != 0 ? recurse(n - 1) * 3 : 1; }

// CHECK: call {{.*}}fault_so_far
kernel void waits(global uint *p) {
    while (recurse(*p) != 9)
        barrier(CLK_GLOBAL_MEM_FENCE);
}

// CHECK-NOT: call {{.*}}fault_so_far
kernel void counts(global uint *p, uint n) {
    for (uint i = recurse(n); i != 0; i /= 2)
        barrier(CLK_GLOBAL_MEM_FENCE);
}

kernel void cannot_fail(global uint *p) {
    while (*p != 9)
        barrier(CLK_GLOBAL_MEM_FENCE);
}
