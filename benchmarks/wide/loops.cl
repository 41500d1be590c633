// Work-items with long loops over memory.

kernel void grid_axpy(global float *out, global const float *x, global const float *y, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = 3 * x[i] + y[i];
}

kernel void grid_dot(global float *out, global const float *x, global const float *y, int n) {
    local float sums[256];
    int me = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += x[i] * y[i];
    sums[me] = sum;
    for (int step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            sums[me] += sums[me + step];
    }
    if (me == 0)
        out[get_group_id(0)] = sums[0];
}

kernel void row_dot(global float *out, global const float *matrix, global const float *x, int n) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += matrix[row * n + k] * x[k];
    out[row] = sum;
}

kernel void row_dot_bytes(global int *out, global const char *matrix, global const char *x, int n) {
    int row = get_global_id(0), sum = 0;
    for (int k = 0; k < n; k++)
        sum += matrix[row * n + k] * x[k];
    out[row] = sum;
}

kernel void row_softmax(global float *out, global const float *in, int n) {
    global const float *row = in + get_global_id(0) * n;
    float most = -INFINITY, sum = 0;
    for (int k = 0; k < n; k++)
        most = fmax(most, row[k]);
    for (int k = 0; k < n; k++)
        sum += exp(row[k] - most);
    for (int k = 0; k < n; k++)
        out[get_global_id(0) * n + k] = exp(row[k] - most) / sum;
}

kernel void column_sums(global float *out, global const float *matrix, int n) {
    int column = get_global_id(0);
    float sum = 0;
    for (int row = 0; row < n; row++)
        sum += matrix[row * n + column];
    out[column] = sum;
}

kernel void plain_gemm(global float *c, global const float *a, global const float *b, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

kernel void nearest_centre(global int *out, global const float *points, global const float *centres, int count,
                           int dimensions) {
    int i = get_global_id(0), best = 0;
    float least = INFINITY;
    for (int centre = 0; centre < count; centre++) {
        float distance = 0;
        for (int d = 0; d < dimensions; d++) {
            float difference = points[i * dimensions + d] - centres[centre * dimensions + d];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            best = centre;
        }
    }
    out[i] = best;
}
