kernel void add(global int *values, int amount) { values[get_global_id(0)] += amount; }

kernel void add_pairs(global float *values) { values[2 * get_global_id(0)] += values[2 * get_global_id(0) + 1]; }

// Runs until the host, or another kernel, sets the flag.
kernel void wait_for_flag(global atomic_int *flag) {
    while (atomic_load_explicit(flag, memory_order_acquire, memory_scope_all_svm_devices) == 0) {}
}

kernel void set_flag(global atomic_int *flag) {
    atomic_store_explicit(flag, 1, memory_order_release, memory_scope_all_svm_devices);
}

kernel void scalars(global double *out, char a, short b, int c, long d, float e, double f, float4 g, global int *null) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g.w, out[7] = null == 0;
}

typedef struct {
    char tag;
    double scale;
    int table[5];
    global int *out;
} Settings;

// Each work-item changes its own copy.
kernel void structure(Settings settings) {
    size_t i = get_global_id(0);
    settings.table[i % 5] += settings.tag;
    settings.out[i] = (settings.table[0] + settings.table[4]) * settings.scale;
}

// Reverses each group's values twice and rotates them, through three pieces of local memory.
kernel void local_arguments(global int *values, local int *first, local char *padding, local int *second) {
    local int own[64];
    size_t l = get_local_id(0), n = get_local_size(0);
    first[l] = values[get_global_id(0)];
    padding[l % 3] = -1;
    barrier(CLK_LOCAL_MEM_FENCE);
    own[l] = first[n - 1 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
    second[l] = own[n - 1 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = second[(l + 1) % n] + first[l] - own[n - 1 - l];
}

kernel void positions(global uint *out) {
    global uint *mine = out + 16 * get_global_linear_id();
    for (int d = 0; d < 3; d++) {
        mine[d] = get_global_id(d);
        mine[3 + d] = get_local_id(d);
        mine[6 + d] = get_group_id(d);
        mine[9 + d] = get_local_size(d);
        mine[12 + d] = get_global_size(d) + get_num_groups(d);
    }
    mine[15] += get_local_linear_id() + 1;
}

kernel __attribute__((reqd_work_group_size(6, 2, 1))) void fixed_size(global int *out) {
    out[get_global_linear_id()] = get_local_linear_id();
}

kernel void large_private_array(global uint *out, uint step) {
    uint table[4096];
    for (uint i = 0; i < 4096; i++)
        table[i * step % 4096] = i + get_global_id(0);
    out[get_global_id(0)] = table[get_global_id(0) * step % 4096];
}

kernel void divide(global int *out, global const int *a, global const int *b) {
    size_t i = get_global_id(0);
    out[2 * i] = a[i] / b[i];
    out[2 * i + 1] = a[i] % b[i];
}

constant int primes[] = {2, 3, 5, 7, 11};
global int launches = 40;

kernel void variables(global int *out, int index) { out[0] = primes[index] + launches++; }
