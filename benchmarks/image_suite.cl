// The suite of kernels that use images. Each image has bytes that stand for 0 to 1.

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
constant sampler_t bordered = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

constant float weights[5] = {1 / 16.0f, 4 / 16.0f, 6 / 16.0f, 4 / 16.0f, 1 / 16.0f};

kernel void blur(write_only image2d_t out, read_only image2d_t in) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int y = -2; y <= 2; ++y)
        for (int x = -2; x <= 2; ++x)
            sum += weights[y + 2] * weights[x + 2] * read_imagef(in, nearest, at + (int2)(x, y));
    write_imagef(out, at, sum);
}

kernel void resize(write_only image2d_t out, read_only image2d_t in, float step) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, linear, (convert_float2(at) + 0.5f) * step));
}

// Rays fan out through a cloud that glows and absorbs, and leave it at its sides.
kernel void march(global float *out, read_only image3d_t volume, float step, int samples) {
    const float2 pixel = ((float2)(get_global_id(0), get_global_id(1)) + 0.5f) * step;
    const float4 advance = (float4)((pixel - 0.4f) * 0.3f, 1, 0) / samples;
    float light = 0, clear = 1;
    for (int i = 0; i < samples; ++i) {
        const float density = read_imagef(volume, bordered, (float4)(pixel, 0, 0) + (i + 0.5f) * advance).x;
        light += clear * density * density * 0.05f;
        clear *= 1 - density * 0.05f;
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = light;
}
