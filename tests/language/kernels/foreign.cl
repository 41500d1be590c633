global int start = 100;

kernel void f(global int *out) { out[get_global_id(0)] = start + FACTOR * get_global_id(0); }
