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
