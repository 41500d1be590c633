// Matrix products, c += a x b, through Intel's extensions of OpenCL C. The driver compiles this file, with LANES
// set to the smallest sub-group size. A sub-group computes a tile of LANES columns.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define SUB_GROUPS __attribute__((intel_reqd_sub_group_size(LANES))) kernel
#define EACH(i, count) __attribute__((opencl_unroll_hint)) for (int i = 0; i < (count); ++i)
#define PASTE(a, b) a##b
#define VECTOR(type, count) PASTE(type, count)

// A step takes 32 bytes of each row of a, and 8 dwords of each column of b, which the host has packed.
#define PRODUCT(name, function, A, B, C, ROWS)                                                            \
    SUB_GROUPS void name(global const A *a, global const B *b, global C *c, int columns, int steps) {    \
        const int top = get_global_id(1) * ROWS, column = get_global_id(0), lane = column % LANES;       \
        VECTOR(C, ROWS) sum;                                                                             \
        EACH(i, ROWS) sum[i] = c[(top + i) * columns + column];                                          \
        for (int step = 0; step < steps; ++step) {                                                       \
            VECTOR(A, ROWS) left;                                                                        \
            VECTOR(B, 8) right;                                                                          \
            EACH(i, ROWS) left[i] = a[((top + i) * steps + step) * LANES + lane];                        \
            EACH(i, 8) right[i] = b[(8 * step + i) * columns + column];                                  \
            sum = intel_sub_group_##function(left, right, sum);                                          \
        }                                                                                                \
        EACH(i, ROWS) c[(top + i) * columns + column] = sum[i];                                          \
    }

#if LANES == 8
#define SIGNED int
#define UNSIGNED uint
#else
#define SIGNED short
#define UNSIGNED ushort
#endif

PRODUCT(f16, f16_f16_matrix_mad_k16, SIGNED, int, float, 8)
PRODUCT(bf16, bf16_bf16_matrix_mad_k16, SIGNED, int, float, 4)
PRODUCT(i8_u8, i8_u8_matrix_mad_k32, SIGNED, uint, int, 8)
PRODUCT(u8_i8, u8_i8_matrix_mad_k32, UNSIGNED, int, int, 2)
PRODUCT(i4_u4, i4_u4_matrix_mad_k64, SIGNED, uint, int, 8)
PRODUCT(u4_i4, u4_i4_matrix_mad_k64, UNSIGNED, int, int, 4)

#ifdef cl_intel_subgroup_split_matrix_multiply_accumulate

// The two sub-groups of a work-group each load half of the rows of a.
SUB_GROUPS void split_f16(global const int *a, global const int *b, global float *c, int columns, int steps) {
    const int top = get_global_id(1) * 8, column = get_global_id(0), mine = top + 4 * get_sub_group_id();
    float8 sum;
    EACH(i, 8) sum[i] = c[(top + i) * columns + column];
    for (int step = 0; step < steps; ++step) {
        int4 left;
        int8 right;
        EACH(i, 4) left[i] = a[((mine + i) * steps + step) * 8 + column % 8];
        EACH(i, 8) right[i] = b[(8 * step + i) * columns + column];
        sum = intel_sub_group_f16_f16_split_matrix_mad_k16(left, right, sum);
    }
    EACH(i, 8) c[(top + i) * columns + column] = sum[i];
}

#endif

#if LANES == 16

PRODUCT(f16_sums, f16_f16_matrix_mad_k16, short, int, half, 8)
PRODUCT(bf16_sums, bf16_bf16_matrix_mad_k16, short, int, short, 8)

// Half of the lanes hold the even rows of a. It is rounded, and b loses its low bits in the product.
SUB_GROUPS void tf32(global const float *a, global const float *b, global float *c, int columns, int steps) {
    const int top = get_global_id(1) * 8, column = get_global_id(0), lane = column % 16;
    float8 sum;
    EACH(i, 8) sum[i] = c[(top + i) * columns + column];
    for (int step = 0; step < steps; ++step) {
        float4 left;
        float8 right;
        EACH(i, 4) left[i] = a[((top + 2 * i + lane / 8) * steps + step) * 8 + lane % 8];
        EACH(i, 8) right[i] = b[(8 * step + i) * columns + column];
        sum = intel_sub_group_tf32_tf32_matrix_mad_k8(intel_convert_tfloat324_as_float4(left), right, sum);
    }
    EACH(i, 8) c[(top + i) * columns + column] = sum[i];
}

// The rest is what Triton makes of a product of block pointers. The matrices are plain, with rows PITCH bytes
// apart, and their sizes are no multiples of a tile's.
#define PITCH 512
#define A(size) a, depth * size, rows, PITCH
#define B(size) b, columns * size, depth, PITCH
#define C c, columns * 4, rows, PITCH
#define BLOCKS(name) \
    SUB_GROUPS void name(global void *a, global void *b, global void *c, int rows, int columns, int depth)
#define CORNER (int2)(get_global_id(0) / 16 * 16, get_global_id(1) * 8)

BLOCKS(blocks_f16) {
    const int2 corner = CORNER;
    float8 sum;
    intel_sub_group_2d_block_read_32b_8r16x1c(C, corner, (private uint *)&sum);
    for (int k = 0; k < depth; k += 32) {
        short8 left[2];
        int8 right[2];
        intel_sub_group_2d_block_prefetch_16b_8r16x2c(A(2), (int2)(k + 32, corner.y));
        intel_sub_group_2d_block_read_16b_8r16x2c(A(2), (int2)(k, corner.y), (private ushort *)left);
        intel_sub_group_2d_block_read_transform_16b_32r16x1c(B(2), (int2)(corner.x, k), (private uint *)right);
        EACH(i, 2) sum = intel_sub_group_f16_f16_matrix_mad_k16(left[i], right[i], sum);
    }
    intel_sub_group_2d_block_write_32b_8r16x1c(C, corner, (private uint *)&sum);
}

// b has a row for each column of c.
BLOCKS(blocks_bf16_transposed) {
    const int2 corner = CORNER;
    float8 sum;
    intel_sub_group_2d_block_read_32b_8r16x1c(C, corner, (private uint *)&sum);
    for (int k = 0; k < depth; k += 16) {
        short8 left;
        int8 right;
        intel_sub_group_2d_block_read_16b_8r16x1c(A(2), (int2)(k, corner.y), (private ushort *)&left);
        intel_sub_group_2d_block_read_transpose_32b_16r8x1c(b, depth * 2, columns, PITCH, (int2)(k / 2, corner.x),
                                                            (private uint *)&right);
        sum = intel_sub_group_bf16_bf16_matrix_mad_k16(left, right, sum);
    }
    intel_sub_group_2d_block_write_32b_8r16x1c(C, corner, (private uint *)&sum);
}

// The load of a fills 32 registers, and only its last 8 rows are used.
BLOCKS(blocks_i8) {
    const int2 corner = CORNER;
    int8 sum;
    intel_sub_group_2d_block_read_32b_8r16x1c(C, corner, (private uint *)&sum);
    for (int k = 0; k < depth; k += 64) {
        short8 left[8];
        intel_sub_group_2d_block_read_8b_32r32x2c(A(1), (int2)(k, corner.y - 24), (private ushort *)left);
        EACH(i, 2) {
            int8 right;
            intel_sub_group_2d_block_read_transform_8b_32r16x1c(B(1), (int2)(corner.x, k + 32 * i),
                                                                (private uint *)&right);
            sum = intel_sub_group_i8_i8_matrix_mad_k32(left[4 * i + 3], right, sum);
        }
    }
    intel_sub_group_2d_block_write_32b_8r16x1c(C, corner, (private uint *)&sum);
}

#endif
