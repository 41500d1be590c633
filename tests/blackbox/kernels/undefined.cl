int somebody_elses(int);

kernel void needs_an_import(global int *out) { out[0] = somebody_elses(out[0]); }
