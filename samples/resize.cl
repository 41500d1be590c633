// A module of its own, as a device without images refuses one that uses them.
kernel void resize(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 center = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(to));
    write_imagef(to, at, read_imagef(from, sampler, center));
}
