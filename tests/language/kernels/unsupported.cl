kernel void width(global int *out, read_only image2d_t image) { out[0] = get_image_width(image); }
