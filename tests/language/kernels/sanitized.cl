// A small stand-in for the library of DPC++'s AddressSanitizer, with the names that the compiler knows, and
// kernels that call it as instrumented code does.

#define LIBRARY __attribute__((noinline))

/// The log has the number of reports, then the id, the group and `goesOn` of the first.
LIBRARY void report(int error, int memory, bool goesOn, global uint *log)
    __asm__("_ZN12_GLOBAL__N_110SaveReportE9ErrorType10MemoryTypebPj");
LIBRARY void report(int error, int memory, bool goesOn, global uint *log) {
    if (atomic_inc(log) == 0) {
        log[1] = get_global_id(0);
        log[2] = get_group_id(0);
        log[3] = goesOn;
    }
}

/// The red zone is one element.
LIBRARY void __asan_store4_as1(uint index, uint count, int goesOn, global uint *log) {
    if (index == count)
        report(0, 0, goesOn, log);
}

/// Which shadow of private memory the work-item has.
LIBRARY uint __asan_mem_to_shadow(void) {
    return get_group_id(0) * get_num_sub_groups() + get_sub_group_id();
}

global ulong privateBase;

LIBRARY void __asan_set_private_base(private char *base) {
    if (get_sub_group_local_id() == 0)
        privateBase = (ulong)base;
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
}

LIBRARY void __asan_set_shadow_static_local(local char *array, global ulong *seen) {
    *seen = (ulong)array;
}

kernel void overrun(global uint *out, uint count, int goesOn, global uint *log) {
    __asan_store4_as1(get_global_id(0), count, goesOn, log);
    out[get_global_id(0)] = 1;
}

kernel void overrun_in_lanes(global uint *out, uint count, int goesOn, global uint *log) {
    __asan_store4_as1(get_global_id(0), count, goesOn, log);
    out[get_global_id(0)] = get_max_sub_group_size();
}

/// The others wait for a word from the work-item that is reported.
kernel void overrun_while_others_wait(global uint *log) {
    volatile local uint done;
    done = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 5) {
        __asan_store4_as1(0, 0, 0, log);
        done = 1;
    }
    do
        barrier(CLK_LOCAL_MEM_FENCE);
    while (!done);
}

kernel void take_turns(global uint *shadows, global uint *groups, global uint *turns, global uint *next) {
    shadows[get_global_id(0)] = __asan_mem_to_shadow();
    groups[get_global_id(0)] = get_group_id(0);
    turns[get_global_id(0)] = atomic_inc(next);
}

static ulong distanceOfArray(uint index) {
    volatile uint array[8];
    array[index] = 1;
    return (ulong)(private void *)array - privateBase;
}

kernel void measure_private(global ulong *distances, uint index) {
    char base;
    __asan_set_private_base(&base);
    distances[get_global_id(0)] = distanceOfArray(index);
}

kernel void poison_local(global ulong *seen, local char *array) {
    __asan_set_shadow_static_local(array, seen);
}
