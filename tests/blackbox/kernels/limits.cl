// One kernel for each module, as the macro of its name says.

#if defined(most_private) || defined(too_private)
#ifdef most_private
#define WORDS 250000
#else
#define WORDS 100000000
#endif
kernel void large(global uint *out, uint step) {
    uint table[WORDS];
    for (uint i = 0; i < WORDS; i++)
        table[i * step % WORDS] = i + get_global_id(0);
    out[get_global_id(0)] = table[step];
}
#endif

#ifdef too_local
kernel void large(global uint *out, uint step) {
    local uint table[1 << 28];
    table[get_local_id(0) * step] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = table[step];
}
#endif

#ifdef too_deep
#define TWICE(outer, inner) __attribute__((noinline)) void outer(volatile global uint *p) { inner(p); inner(p + 1); }
#define FOUR_LEVELS(outer, inner) \
    TWICE(outer##1, inner) TWICE(outer##2, outer##1) TWICE(outer##3, outer##2) TWICE(outer, outer##3)
void a(volatile global uint *p) { ++*p; }
FOUR_LEVELS(b, a) FOUR_LEVELS(c, b) FOUR_LEVELS(d, c) FOUR_LEVELS(e, d) FOUR_LEVELS(f, e)
FOUR_LEVELS(g, f) FOUR_LEVELS(h, g) FOUR_LEVELS(i, h) FOUR_LEVELS(j, i) FOUR_LEVELS(k, j)
kernel void large(global uint *out) { k(out); }
#endif
