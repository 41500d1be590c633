// RUN: %bitcode -O0 | %translate | %compiler avx2 --print-ir 64 --after=drop-unroll-hints 2>&1 | %check

// CHECK-LABEL: kernel "arithmetic"
// CHECK-NOT: llvm.loop.unroll
kernel void arithmetic(global uint *p) {
    uint x = *p;
#pragma unroll
    for (uint i = 0; i < 500; i++)
        x = x * x + i;
    *p = x;
}

// CHECK-LABEL: kernel "private_array"
// CHECK: llvm.loop.unroll
kernel void private_array(global uint *p) {
    uint own[100] = {*p};
#pragma unroll
    for (uint i = 1; i < 100; i++)
        own[i] = own[i / 2] * 3;
    *p = own[99];
}
