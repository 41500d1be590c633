// Calls that fail their launch if they are asked for too much.

#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

// The call is not the last thing that it does, so it cannot become a loop.
__attribute__((noinline)) uint descend(uint depth) { return depth == 0 ? 1 : (descend(depth - 1) ^ depth) * 3; }

__attribute__((noinline)) uint descend_with_array(uint depth, uint index) {
    volatile uint own[16];
    own[index] = depth;
    return depth == 0 ? 1 : (descend_with_array(depth - 1, index) ^ own[index]) * 3;
}

kernel void recurse(global uint *out, uint depth, uint with_array) {
    size_t i = get_global_id(0);
    // One work-item goes all the way.
    depth = i == 37 ? depth : 1;
    out[i] = with_array ? descend_with_array(depth, i % 16) : descend(depth);
}

kernel void recurse_between_barriers(global uint *out, uint depth, uint with_array) {
    local uint results[64];
    size_t i = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    results[i] = descend_with_array(i == 26 ? depth : 1, with_array);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = results[63 - i];
}

kernel void call_address(global uint *out, ulong address) { *out = ((uint (*)(uint))address)(1); }

// SYCL's device library leaves this function to the driver.
void __devicelib_exit(void);

__attribute__((noinline)) uint leave_if(bool condition) {
    if (condition)
        __devicelib_exit();
    return 5;
}
__attribute__((noinline)) uint leave_further_down(uint x) { return leave_if(x % 3 == 0) + x; }

kernel void end_early(global uint *out) {
    out[get_global_id(0)] = 1;
    out[get_global_id(0)] = leave_further_down(get_global_id(0));
}

// Inlined, this would be 2^40 additions.
#define TWICE(outer, inner) uint outer(uint x, uint path) { return path & 1 ? inner(x + 1, path / 2) * 3 : inner(x, path / 2) ^ x; }
#define FOUR_LEVELS(outer, inner) \
    TWICE(outer##1, inner) TWICE(outer##2, outer##1) TWICE(outer##3, outer##2) TWICE(outer, outer##3)
uint a(uint x, uint path) { return x; }
FOUR_LEVELS(b, a) FOUR_LEVELS(c, b) FOUR_LEVELS(d, c) FOUR_LEVELS(e, d) FOUR_LEVELS(f, e)
FOUR_LEVELS(g, f) FOUR_LEVELS(h, g) FOUR_LEVELS(i, h) FOUR_LEVELS(j, i) FOUR_LEVELS(k, j)
kernel void walk_tree(global uint *out) { out[get_global_id(0)] = k(7, get_global_id(0) * 0x9e3779b9u); }

// The group goes on until its leader says that the tasks are done.
kernel void recurse_in_leader(global uint *out, uint depth) {
    local uint task;
    for (;;) {
        if (get_local_id(0) == 0) {
            uint next = out[0]++;
            out[1] += descend(next == 3 ? depth : 1);
            task = next;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        bool done = task == 8;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (done)
            break;
    }
}
