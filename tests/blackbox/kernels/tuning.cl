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
