kernel void samples(global int *out, read_only image2d_msaa_t image) { out[0] = get_image_num_samples(image); }
