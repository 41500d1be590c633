// For each type of image and of texel: a read through a sampler, a read without one, a write, and the queries.
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define ID get_global_id(0)

#define SAMPLE(image_t, part, suffix, T)                                                             \
    kernel void sample_##suffix(read_only image_t image, sampler_t sampler, global const float4 *at, \
                                         global T *out) {                                                  \
        out[ID] = read_image##suffix(image, sampler, at[ID].part);                                         \
    }                                                                                                      \
    kernel void pick_##suffix(read_only image_t image, sampler_t sampler, global const int4 *at,  \
                                       global T *out) {                                                    \
        out[ID] = read_image##suffix(image, sampler, at[ID].part);                                         \
    }
#define ACCESS(image_t, part, suffix, T)                                                             \
    kernel void read_##suffix(read_only image_t image, global const int4 *at, global T *out) {    \
        out[ID] = read_image##suffix(image, at[ID].part);                                                  \
    }                                                                                                      \
    kernel void write_##suffix(write_only image_t image, global const int4 *at, global const T *in) { \
        write_image##suffix(image, at[ID].part, in[ID]);                                                   \
    }
#define FOR_TEXELS(KERNELS, ...) \
    KERNELS(__VA_ARGS__, f, float4) KERNELS(__VA_ARGS__, i, int4) KERNELS(__VA_ARGS__, ui, uint4)
#define QUERY(image_t, height, depth)                                                                \
    kernel void query(read_only image_t image, global int *out) {                                   \
        out[0] = get_image_width(image), out[1] = height, out[2] = depth;                                  \
        out[3] = get_image_channel_order(image), out[4] = get_image_channel_data_type(image);              \
    }
#define ALL(image_t, part, height, depth) \
    FOR_TEXELS(SAMPLE, image_t, part) FOR_TEXELS(ACCESS, image_t, part) QUERY(image_t, height, depth)

#if TYPE == 0
ALL(image1d_t, x, 1, 1)
#elif TYPE == 1
ALL(image1d_array_t, xy, get_image_array_size(image), 1)
#elif TYPE == 2
ALL(image2d_t, xy, get_image_height(image), 1)

constant sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;

__attribute__((noinline)) static float4 fetch(read_only image2d_t image, sampler_t sampler, float2 at) {
    return read_imagef(image, sampler, at);
}

// Constant samplers, and images that go through a call.
kernel void constants(read_only image2d_t first, read_only image2d_t second, global float4 *out) {
    const sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    out[0] = fetch(first, mirrored, (float2)(-0.25f, 0.25f));
    out[1] = fetch(first, bordered, (float2)(-0.25f, 0.25f));
    out[2] = fetch(second, mirrored, (float2)(1.25f, 0.25f));
}

kernel void increment(read_write image2d_t image) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(image, at, read_imageui(image, at) + 1);
}
#elif TYPE == 3
ALL(image2d_array_t, xyzw, get_image_height(image), get_image_array_size(image))
#elif TYPE == 4
ALL(image3d_t, xyzw, get_image_height(image), get_image_depth(image))
#else
FOR_TEXELS(ACCESS, image1d_buffer_t, x) QUERY(image1d_buffer_t, 1, 1)
#endif
