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
