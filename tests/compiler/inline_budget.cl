// RUN: %bitcode -O0 -DCALLS=TWICE | %translate | %compiler avx2 --print-ir --after=check-stack 2>&1 | %check --check-prefix=FEW
// RUN: %bitcode -O0 -DCALLS=OFTEN | %translate | %compiler avx2 --print-ir --after=check-stack 2>&1 | %check --check-prefix=MANY

// An unoptimized module marks everything as noinline, which does not count.
// FEW: define
// FEW-NOT: define
// MANY-COUNT-64: call i32 @nadir.0

#define TWICE(x) x x
#define OFTEN(x) TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(x))))))

uint mix(uint x) {
    OFTEN(x = x * 3 ^ x >> 5;)
    return x;
}

kernel void k(global uint *p) { CALLS(*p = mix(*p);) }
