kernel void divide_and_root(global float *out) {
    size_t i = get_global_id(0);
    float x = i;
    out[2 * i] = x / (x + 7);
    out[2 * i + 1] = sqrt(x);
}
