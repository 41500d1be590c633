// Streams and stencils.

kernel void scale_wide(global float16 *out, global const float16 *in) {
    size_t i = get_global_id(0);
    out[i] = 2 * in[i];
}

kernel void gray(global uchar *out, global const uchar *rgb) {
    int i = get_global_id(0);
    out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

// The six neighbours in a cube whose planes are folded into the second dimension.
kernel void heat(global double *out, global const double *in, int n) {
    int x = get_global_id(0), y = get_global_id(1) % n, z = get_global_id(1) / n;
    if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1)
        return;
    int i = (z * n + y) * n + x;
    out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
}

kernel void sobel(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int value = in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
            across += dx * (dy == 0 ? 2 : 1) * value;
            down += dy * (dx == 0 ? 2 : 1) * value;
        }
    out[y * n + x] = min(255u, abs(across) + abs(down));
}

kernel void life(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), around = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx != 0 || dy != 0)
                around += in[(y + dy + n) % n * n + (x + dx + n) % n];
    out[y * n + x] = around == 3 || (around == 2 && in[y * n + x]);
}

kernel void lattice(global float *out, global const float *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    int left = x == 0 ? n - 1 : x - 1, right = x == n - 1 ? 0 : x + 1;
    int up = y == 0 ? n - 1 : y - 1, down = y == n - 1 ? 0 : y + 1;
    out[y * n + x] = in[y * n + left] + in[y * n + right] + in[up * n + x] + in[down * n + x] - 4 * in[y * n + x];
}

kernel void convolve(global float *out, global const float *in, constant float *weights, int n, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            if (x + dx >= 0 && x + dx < n && y + dy >= 0 && y + dy < n)
                sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] * in[(y + dy) * n + x + dx];
    out[y * n + x] = sum;
}

// One index for the whole image, as code from CUDA often has.
kernel void pool(global float *out, global const float *in, int n) {
    int i = get_global_id(0), x = i % n, y = i / n;
    global const float *corner = in + 4 * y * n + 2 * x;
    out[i] = fmax(fmax(corner[0], corner[1]), fmax(corner[2 * n], corner[2 * n + 1]));
}
