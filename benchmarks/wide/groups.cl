// Work-items that work together. Each group has 256.

kernel void transpose(global float *out, global const float *in, int n) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * n + top + x] = tile[x][y];
}

kernel void group_scan(global int *out, global const int *in) {
    local int sums[256];
    int me = get_local_id(0);
    sums[me] = in[get_global_id(0)];
    for (int step = 1; step < 256; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = me >= step ? sums[me - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[me] += before;
    }
    out[get_global_id(0)] = sums[me];
}

kernel void group_sort(global int *out, global const int *in) {
    local int keys[256];
    int me = get_local_id(0);
    keys[me] = in[get_global_id(0)];
    for (int length = 2; length <= 256; length *= 2)
        for (int distance = length / 2; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int other = me ^ distance;
            if (other > me) {
                int a = keys[me], b = keys[other];
                if ((a > b) == ((me & length) == 0)) {
                    keys[me] = b;
                    keys[other] = a;
                }
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = keys[me];
}

// A group for each row.
kernel void normalize_rows(global float *out, global const float *in, int n) {
    local float sums[256];
    int me = get_local_id(0), first = get_group_id(0) * n;
    float sum = 0;
    for (int k = me; k < n; k += get_local_size(0))
        sum += in[first + k] * in[first + k];
    sums[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (me < step)
            sums[me] += sums[me + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float scale = rsqrt(sums[0] / n);
    for (int k = me; k < n; k += get_local_size(0))
        out[first + k] = in[first + k] * scale;
}

// Each work-item computes 4 x 4 results.
kernel void blocked_gemm(global float *c, global const float *a, global const float *b, int n) {
    local float ta[16][64], tb[16][64];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 64, top = get_group_id(1) * 64;
    float sums[4][4] = {0};
    for (int t = 0; t < n; t += 16) {
        for (int i = 0; i < 4; i++) {
            ta[x][y + 16 * i] = a[(top + y + 16 * i) * n + t + x];
            tb[y][x + 16 * i] = b[(t + y) * n + left + x + 16 * i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sums[i][j] += ta[k][y + 16 * i] * tb[k][x + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(top + y + 16 * i) * n + left + x + 16 * j] = sums[i][j];
}

// Sums of `width` neighbours. Every device has sub-groups of at least that size.
kernel void butterfly(global int *out, global const int *in, int width) {
    int value = in[get_global_id(0)];
    for (int round = 0; round < 8; round++) {
        for (int distance = 1; distance < width; distance *= 2)
            value += sub_group_shuffle_xor(value, distance);
        value = (value >> 2) ^ in[get_global_id(0)];
    }
    out[get_global_id(0)] = value;
}

kernel void byte_counts(global int *out, global const uchar *in, int n) {
    local int counts[256];
    int me = get_local_id(0);
    counts[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(counts + in[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out + me, counts[me]);
}
