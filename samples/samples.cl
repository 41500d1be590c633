kernel void scale_and_add(global int *y, global const int *x, int a) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

// How many steps the Collatz sequence takes to reach 1: work enough to time, and to keep a device busy.
kernel void collatz(global uint *steps) {
    uint count = 0;
    for (ulong n = get_global_id(0) + 1; n != 1; n = n % 2 ? 3 * n + 1 : n / 2)
        count++;
    steps[get_global_id(0)] = count;
}

// One step of heat flow. Row 0 and the last row are a halo; the first and last column keep their values.
kernel void diffuse(global float *next, global const float *now) {
    size_t width = get_global_size(0), x = get_global_id(0), at = (get_global_id(1) + 1) * width + x;
    bool edge = x == 0 || x == width - 1;
    next[at] = edge ? now[at] : 0.25f * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width]);
}
