constant sampler_t repeating = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

// The unused arguments share their indices in the tables with others.
kernel void look(read_only image2d_t image, sampler_t sampler, global int *out, read_only image2d_t unused,
                 sampler_t idle) {
    out[0] = read_imagei(image, sampler, (float2)(-0.5f, 0.5f)).x;
    out[1] = read_imagei(image, repeating, (float2)(-0.25f, 0.5f)).x;
    out[2] = get_image_width(image);
    out[3] = get_image_channel_data_type(image);
}

kernel void count_layers(read_only image2d_array_t image, global int *out) {
    *out = get_image_array_size(image);
}

kernel void paint(write_only image2d_t image) {
    write_imagef(image, (int2)(0, 0), (float4)(1, 0, 0, 0));
}

kernel void invert(read_write image2d_t image) {
    write_imagef(image, (int2)(0, 0), 1 - read_imagef(image, (int2)(0, 0)));
}
