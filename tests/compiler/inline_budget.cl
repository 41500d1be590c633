// RUN: %bitcode -O0 -DCALLS=TWICE | %translate | %compiler avx2 --print-ir --after=check-stack 2>&1 | %check --check-prefix=FEW
// RUN: %bitcode -O0 -DCALLS=OFTEN | %translate | %compiler avx2 --print-ir --after=check-stack 2>&1 | %check --check-prefix=MANY
// RUN: %bitcode -O0 -DCALLS=EIGHT -DPRIVATE | %translate | %compiler avx2 --print-ir --after=check-stack 2>&1 | %check --check-prefix=FEW

// An unoptimized module marks everything as noinline, which does not count.
// FEW: define
// FEW-NOT: define
// MANY-COUNT-64: call i32 @nadir.0

#define TWICE(x) x x
#define EIGHT(x) TWICE(TWICE(TWICE(x)))
#define OFTEN(x) EIGHT(EIGHT(x))

uint mix(uint x) {
    OFTEN(x = x * 3 ^ x >> 5;)
    return x;
}

#ifdef PRIVATE
// Eight copies are past the usual budget.
void mix_in_place(uint *x) { OFTEN(*x = *x * 3 ^ *x >> 5;) }

kernel void k(global uint *p) {
    uint x = *p;
    CALLS(mix_in_place(&x);)
    *p = x;
}
#else
kernel void k(global uint *p) { CALLS(*p = mix(*p);) }
#endif
