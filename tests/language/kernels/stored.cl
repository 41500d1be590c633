// The source of the native binaries in fixtures/, which must go on working as they are.

global int base = 40;

kernel void add_base(global int *values) { values[get_global_id(0)] += base; }
