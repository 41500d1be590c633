// Read before each source: what the host device and NVIDIA GPUs have, beyond what clang declares by itself.
#pragma clang system_header

#include "opencl-c-base.h"

#define __OPENCL_VERSION__ 300
#define __IMAGE_SUPPORT__ 1

// clang's header has these only from OpenCL C 2.0 on.
#define cl_khr_extended_bit_ops 1
#define cl_khr_integer_dot_product 1
#define __opencl_c_integer_dot_product_input_4x8bit 1
#define __opencl_c_integer_dot_product_input_4x8bit_packed 1
#define cl_khr_subgroup_ballot 1
#define cl_khr_subgroup_clustered_reduce 1
#define cl_khr_subgroup_extended_types 1
#define cl_khr_subgroup_non_uniform_arithmetic 1
#define cl_khr_subgroup_non_uniform_vote 1
#define cl_khr_subgroup_rotate 1
#define cl_khr_subgroup_shuffle 1
#define cl_khr_subgroup_shuffle_relative 1

#define cl_intel_bfloat16_conversions 1
#define cl_intel_required_subgroup_size 1
#define cl_intel_split_work_group_barrier 1
#define cl_intel_subgroup_local_block_io 1
#define cl_intel_subgroups_char 1
#define cl_intel_subgroups_long 1

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define __PURE __attribute__((overloadable, const))
#define __MEETS __attribute__((overloadable, convergent))
#define __UP_TO_8(F, T) F(T) F(T##2) F(T##3) F(T##4) F(T##8)
#define __UP_TO_16(F, T) __UP_TO_8(F, T) F(T##16)

#define __SHUFFLES(T)                                                                                        \
    T __MEETS intel_sub_group_shuffle(T, uint);                                                              \
    T __MEETS intel_sub_group_shuffle_xor(T, uint);                                                          \
    T __MEETS intel_sub_group_shuffle_down(T, T, uint);                                                      \
    T __MEETS intel_sub_group_shuffle_up(T, T, uint);
__UP_TO_16(__SHUFFLES, char) __UP_TO_16(__SHUFFLES, uchar) __UP_TO_16(__SHUFFLES, short) __UP_TO_16(__SHUFFLES, ushort)
__UP_TO_16(__SHUFFLES, int) __UP_TO_16(__SHUFFLES, uint) __UP_TO_16(__SHUFFLES, float)
__SHUFFLES(long) __SHUFFLES(ulong) __SHUFFLES(half) __SHUFFLES(double)

#define __BROADCAST(T) T __MEETS intel_sub_group_broadcast(T, uint);
#define __SCANS(T, OPERATION)                                                                                \
    T __MEETS intel_sub_group_reduce_##OPERATION(T);                                                         \
    T __MEETS intel_sub_group_scan_exclusive_##OPERATION(T);                                                 \
    T __MEETS intel_sub_group_scan_inclusive_##OPERATION(T);
#define __COLLECTIVES(T) __UP_TO_8(__BROADCAST, T) __SCANS(T, add) __SCANS(T, min) __SCANS(T, max)
__COLLECTIVES(char) __COLLECTIVES(uchar) __COLLECTIVES(short) __COLLECTIVES(ushort)

#define __BLOCK(SUFFIX, T, N)                                                                                \
    T##N __MEETS intel_sub_group_block_read##SUFFIX##N(const __global T *);                                  \
    T##N __MEETS intel_sub_group_block_read##SUFFIX##N(const __local T *);                                   \
    void __MEETS intel_sub_group_block_write##SUFFIX##N(__global T *, T##N);                                 \
    void __MEETS intel_sub_group_block_write##SUFFIX##N(__local T *, T##N);
#define __BLOCKS(SUFFIX, T) __BLOCK(SUFFIX, T, ) __BLOCK(SUFFIX, T, 2) __BLOCK(SUFFIX, T, 4) __BLOCK(SUFFIX, T, 8)
__BLOCKS(, uint) __BLOCKS(_ui, uint) __BLOCKS(_ul, ulong)
__BLOCKS(_us, ushort) __BLOCK(_us, ushort, 16) __BLOCKS(_uc, uchar) __BLOCK(_uc, uchar, 16)

#define __BFLOAT16(N)                                                                                        \
    ushort##N __PURE intel_convert_bfloat16##N##_as_ushort##N(float##N);                                     \
    float##N __PURE intel_convert_as_bfloat16##N##_float##N(ushort##N);
__BFLOAT16() __BFLOAT16(2) __BFLOAT16(3) __BFLOAT16(4) __BFLOAT16(8) __BFLOAT16(16)

void __MEETS intel_work_group_barrier_arrive(cl_mem_fence_flags);
void __MEETS intel_work_group_barrier_wait(cl_mem_fence_flags);
void __MEETS intel_work_group_barrier_arrive(cl_mem_fence_flags, memory_scope);
void __MEETS intel_work_group_barrier_wait(cl_mem_fence_flags, memory_scope);

#undef __PURE
#undef __MEETS
#undef __UP_TO_8
#undef __UP_TO_16
#undef __SHUFFLES
#undef __BROADCAST
#undef __SCANS
#undef __COLLECTIVES
#undef __BLOCK
#undef __BLOCKS
#undef __BFLOAT16

#pragma OPENCL EXTENSION cl_khr_fp16 : disable
