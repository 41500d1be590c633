__attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);

global int start = 100;

kernel void f(global int *out) { out[get_global_id(0)] = start + __spirv_SpecConstant(7, 1) * get_global_id(0); }
