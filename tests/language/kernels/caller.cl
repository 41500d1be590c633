int scale(int value);

kernel void f(global int *out) { *out = scale(21); }
