typedef struct {
    int width, height;
    short radius;
} Shape;

// The launch may be larger than the image.
kernel void box_sums(global uint *out, global const uint *in, Shape shape, char weight) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= shape.width || y >= shape.height)
        return;
    uint sum = 0;
    for (int dy = -shape.radius; dy <= shape.radius; dy++)
        for (int dx = -shape.radius; dx <= shape.radius; dx++)
            sum += in[clamp(y + dy, 0, shape.height - 1) * shape.width + (x + dx + shape.width) % shape.width];
    out[y * shape.width + x] = sum * weight;
}

// Knowing `n` would let a compiler round each of these otherwise.
kernel void roundings(global float *out, global const float *in, int n) {
    float x = in[get_global_id(0)], sum = 0;
    for (int k = 0; k < n; k++)
        sum += x / n + (k * 0.1f - x);
    out[get_global_id(0)] = sum + mad((float)n, 0.3f, x);
}

// OpenCL leaves these values open, and a compiler that knew `n` would choose others than the CPU does.
kernel void open_values(global uint *out, global const float *in, int n) {
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = (int)(n * 1e9f) ^ as_uint(fmax(-x, (float)(n - 7)));
}

kernel void narrow_conversions(global uint2 *out, global const float *in) {
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = (uint2)((uchar)x, (ushort)x | (ushort)(double)-x);
}
