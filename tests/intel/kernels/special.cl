__attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);

kernel void answer(global int *out) { out[0] = __spirv_SpecConstant(7, 41); }
