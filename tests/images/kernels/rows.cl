// Neighbouring work-items take neighbouring texels, and some of them lie outside the images.

#define AT (int2)(get_global_id(0), get_global_id(1)) - 3
#define ID get_global_id(1) * get_global_size(0) + get_global_id(0)

#define KERNEL(suffix, T)                                                                                    \
    kernel void pass_##suffix(read_only image2d_t from, write_only image2d_t to, sampler_t sampler,          \
                              global const float2 *points, global T *out) {                                  \
        const sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;     \
        const size_t id = ID;                                                                                \
        out[2 * id] = read_image##suffix(from, bordered, AT);                                                \
        out[2 * id + 1] = read_image##suffix(from, sampler, points[id]);                                     \
        write_image##suffix(to, AT, read_image##suffix(from, AT));                                           \
    }

// It has so many reads that their general code is shared.
kernel void sum_nine(read_only image2d_t image, sampler_t sampler, global float4 *out) {
    float4 sum = 0;
#pragma unroll
    for (int i = 0; i < 9; ++i)
        sum += read_imagef(image, sampler, (float2)(get_global_id(0) + 0.25f, i + 0.75f));
    out[get_global_id(0)] = sum;
}

KERNEL(f, float4) KERNEL(i, int4) KERNEL(ui, uint4)
