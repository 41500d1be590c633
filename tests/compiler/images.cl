// RUN: %bitcode | %translate | %compiler avx512 --print-ir 64 --after=lower-builtins 2>&1 | %check --check-prefix=LOWERED
// RUN: %bitcode | %translate | %compiler avx512 --print-ir 64 --after=expand-images 2>&1 | %check
// RUN: %bitcode | %translate | %compiler avx512 --print-ir 64 2>&1 | %check --check-prefix=FINAL

// A function that takes an image is inlined, and a constant sampler is its bits.
// LOWERED-NOT: define internal
// LOWERED: define {{.*}}spir_kernel
// LOWERED: call <4 x i32> @"nadir.primitive.sample_image{{.*}}(i64 %0, i32 2, i1 true, {{.*}}, i32 18)
// LOWERED-NOT: define internal
__attribute__((noinline)) static float4 fetch(read_only image2d_t image, int2 at) {
    return read_imagef(image, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, at);
}

// Even in general code, the texels of neighbours are one load.
// CHECK-LABEL: kernel "row"
// CHECK-NOT: @nadir.image
// FINAL-LABEL: kernel "row"
// FINAL: load <16 x i32>
kernel void row(read_only image2d_t image, global float4 *out) {
    out[get_global_id(0)] = fetch(image, (int2)(get_global_id(0), get_global_id(1)));
}

// CHECK-LABEL: kernel "many"
// FINAL-LABEL: kernel "many"
// CHECK-COUNT-9: call {{.*}} @nadir.image
kernel void many(read_only image2d_t image, global float4 *out) {
    float4 sum = 0;
#pragma unroll
    for (int y = 0; y < 9; ++y)
        sum += fetch(image, (int2)(get_global_id(0), y));
    out[get_global_id(0)] = sum;
}
