// A module of 20 kernels, or with TENFOLD of 200.

#define ONE(n)                                                                   \
    kernel void k##n(global float *out) {                                        \
        size_t i = get_global_id(0);                                             \
        out[i] = exp(out[i] * 1##n) + i;                                         \
    }
#define TEN(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) ONE(n##5) ONE(n##6) ONE(n##7) ONE(n##8) ONE(n##9)
#define HUNDRED(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4) TEN(n##5) TEN(n##6) TEN(n##7) TEN(n##8) TEN(n##9)

#ifdef TENFOLD
HUNDRED(1) HUNDRED(2)
#else
TEN(1) TEN(2)
#endif
