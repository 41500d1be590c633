// What the compiler's default options reach through surfaces.

constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
global int bias = 1000;
global int zeros[300];

kernel void scale(global int *out, global const int *in, int factor) {
    size_t i = get_global_id(0);
    out[i] = in[i] * factor + primes[in[i] & 7] + bias + zeros[i];
}
