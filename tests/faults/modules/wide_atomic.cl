typedef unsigned _BitInt(128) Wide;
Wide __attribute__((overloadable)) __spirv_AtomicIAdd(global Wide *, int scope, int semantics, Wide value);
kernel void k(global Wide *out) { __spirv_AtomicIAdd(out, 1, 0, 1); }
