// Addresses and paths that depend on the data.

kernel void scatter_max(global int *out, global const int *places, global const int *values) {
    size_t i = get_global_id(0);
    atomic_max(out + places[i], values[i]);
}

kernel void scatter_add(global float *out, global const int *places, global const float *values) {
    size_t i = get_global_id(0);
    volatile global uint *place = (volatile global uint *)(out + places[i]);
    uint seen = *place, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(place, expected, as_uint(as_float(expected) + values[i]));
    } while (seen != expected);
}

// Counts the keys within `reach` of a query, in a search tree that is laid out as a heap.
kernel void tree_walk(global int *out, global const float *keys, global const float *queries, int nodes, float reach) {
    float query = queries[get_global_id(0)];
    int stack[32], depth = 0, found = 0;
    stack[depth++] = 1;
    while (depth > 0) {
        int node = stack[--depth];
        float key = keys[node];
        if (fabs(key - query) <= reach)
            found++;
        if (2 * node >= nodes)
            continue;
        if (query - reach <= key)
            stack[depth++] = 2 * node;
        if (query + reach >= key)
            stack[depth++] = 2 * node + 1;
    }
    out[get_global_id(0)] = found;
}

kernel void lower_bound(global int *out, global const float *keys, global const float *queries, int n) {
    float query = queries[get_global_id(0)];
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (keys[middle] < query)
            low = middle + 1;
        else
            high = middle;
    }
    out[get_global_id(0)] = low;
}

kernel void sparse_rows(global float *out, global const int *starts, global const int *columns,
                        global const float *values, global const float *x) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    out[row] = sum;
}

kernel void pair_energy(global float *out, global const float4 *atoms, global const int *neighbours, int count) {
    int i = get_global_id(0);
    float4 me = atoms[i];
    float energy = 0;
    for (int k = 0; k < count; k++) {
        float4 d = atoms[neighbours[k * get_global_size(0) + i]] - me;
        float squared = d.x * d.x + d.y * d.y + d.z * d.z + 0.5f;
        if (squared < 1.5f) {
            float inverse = 1 / (squared * squared * squared);
            energy += (1.5f - squared) * inverse * (inverse + 1);
        }
    }
    out[i] = energy;
}

// The rounds of a block cipher.
kernel void table_rounds(global uint *out, global const uint *in, global const uint *tables) {
    local uint table[4][256];
    int me = get_local_id(0);
    for (int t = 0; t < 4; t++)
        table[t][me] = tables[256 * t + me];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint state = in[get_global_id(0)];
    for (int round = 0; round < 16; round++)
        state = table[0][state & 255] ^ table[1][state >> 8 & 255] ^ table[2][state >> 16 & 255] ^ table[3][state >> 24];
    out[get_global_id(0)] = state;
}

// One pass of a bitonic sort.
kernel void compare_pass(global int *out, global const int *in, int distance, int length) {
    int i = get_global_id(0), other = i ^ distance;
    bool keepsLeast = (i < other) == ((i & length) == 0);
    out[i] = keepsLeast ? min(in[i], in[other]) : max(in[i], in[other]);
}
