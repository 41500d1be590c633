; The instructions of SPV_INTEL_bindless_images, as DPC++ emits them. OpenCL C cannot express them.
target triple = "spir64-unknown-unknown"

%image = type target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)
%written = type target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 1)
%sampled = type target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0)

declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
declare spir_func %image @_Z33__spirv_ConvertHandleToImageINTELIRm(i64)
declare spir_func %written @_Z33__spirv_ConvertHandleToImageINTELIWm(i64)
declare spir_func %sampled @_Z40__spirv_ConvertHandleToSampledImageINTELm(i64)
declare spir_func <2 x i16> @_Z17__spirv_ImageReadIDv2_s14ocl_image2d_roDv2_iET_T0_T1_(%image, <2 x i32>)
declare spir_func void @_Z18__spirv_ImageWriteI14ocl_image2d_woDv2_iDv2_sEvT_T0_T1_(%written, <2 x i32>, <2 x i16>)
declare spir_func float @_Z30__spirv_ImageSampleExplicitLodI32__spirv_SampledImage__image2d_rofDv2_fET0_T_T1_if(%sampled, <2 x float>, i32, float)

; out[i] is a sample of the image handles[i], at points[i].
define spir_kernel void @sample(ptr addrspace(1) %handles, ptr addrspace(1) %points, ptr addrspace(1) %out) {
  %i = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %handle.at = getelementptr i64, ptr addrspace(1) %handles, i64 %i
  %handle = load i64, ptr addrspace(1) %handle.at
  %point.at = getelementptr <2 x float>, ptr addrspace(1) %points, i64 %i
  %point = load <2 x float>, ptr addrspace(1) %point.at
  %image = call spir_func %sampled @_Z40__spirv_ConvertHandleToSampledImageINTELm(i64 %handle)
  %red = call spir_func float @_Z30__spirv_ImageSampleExplicitLodI32__spirv_SampledImage__image2d_rofDv2_fET0_T_T1_if(%sampled %image, <2 x float> %point, i32 2, float 0.0)
  %out.at = getelementptr float, ptr addrspace(1) %out, i64 %i
  store float %red, ptr addrspace(1) %out.at
  ret void
}

; Texel (i, 0) of one image, negated, becomes texel (0, i) of another.
define spir_kernel void @negate(i64 %from, i64 %to) {
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %i = trunc i64 %id to i32
  %across = insertelement <2 x i32> zeroinitializer, i32 %i, i32 0
  %down = insertelement <2 x i32> zeroinitializer, i32 %i, i32 1
  %source = call spir_func %image @_Z33__spirv_ConvertHandleToImageINTELIRm(i64 %from)
  %texel = call spir_func <2 x i16> @_Z17__spirv_ImageReadIDv2_s14ocl_image2d_roDv2_iET_T0_T1_(%image %source, <2 x i32> %across)
  %negated = sub <2 x i16> zeroinitializer, %texel
  %target = call spir_func %written @_Z33__spirv_ConvertHandleToImageINTELIWm(i64 %to)
  call spir_func void @_Z18__spirv_ImageWriteI14ocl_image2d_woDv2_iDv2_sEvT_T0_T1_(%written %target, <2 x i32> %down, <2 x i16> %negated)
  ret void
}

; Twice, the first texel of one image, plus 1, becomes that of another.
define spir_kernel void @add_twice(i64 %from, i64 %to) {
  %source = call spir_func %image @_Z33__spirv_ConvertHandleToImageINTELIRm(i64 %from)
  %target = call spir_func %written @_Z33__spirv_ConvertHandleToImageINTELIWm(i64 %to)
  %first = call spir_func <2 x i16> @_Z17__spirv_ImageReadIDv2_s14ocl_image2d_roDv2_iET_T0_T1_(%image %source, <2 x i32> zeroinitializer)
  %once = add <2 x i16> %first, <i16 1, i16 1>
  call spir_func void @_Z18__spirv_ImageWriteI14ocl_image2d_woDv2_iDv2_sEvT_T0_T1_(%written %target, <2 x i32> zeroinitializer, <2 x i16> %once)
  %second = call spir_func <2 x i16> @_Z17__spirv_ImageReadIDv2_s14ocl_image2d_roDv2_iET_T0_T1_(%image %source, <2 x i32> zeroinitializer)
  %twice = add <2 x i16> %second, <i16 1, i16 1>
  call spir_func void @_Z18__spirv_ImageWriteI14ocl_image2d_woDv2_iDv2_sEvT_T0_T1_(%written %target, <2 x i32> zeroinitializer, <2 x i16> %twice)
  ret void
}

; As a lambda's captures are passed. out[i] is a sample at (i, 0.5) of one of two images.
%captures = type { i64, i64, ptr addrspace(1) }

define spir_kernel void @sample_captured(ptr byval(%captures) align 8 %captured, i32 %choice) {
  %i = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %x = uitofp i64 %i to float
  %point = insertelement <2 x float> <float 0.0, float 0.5>, float %x, i32 0
  %out.member = getelementptr %captures, ptr %captured, i64 0, i32 2
  %out = load ptr addrspace(1), ptr %out.member
  %out.at = getelementptr float, ptr addrspace(1) %out, i64 %i
  %is.first = icmp eq i32 %choice, 0
  br i1 %is.first, label %first, label %second
first:
  %handle.1 = load i64, ptr %captured
  %image.1 = call spir_func %sampled @_Z40__spirv_ConvertHandleToSampledImageINTELm(i64 %handle.1)
  %red.1 = call spir_func float @_Z30__spirv_ImageSampleExplicitLodI32__spirv_SampledImage__image2d_rofDv2_fET0_T_T1_if(%sampled %image.1, <2 x float> %point, i32 2, float 0.0)
  store float %red.1, ptr addrspace(1) %out.at
  ret void
second:
  %member.2 = getelementptr %captures, ptr %captured, i64 0, i32 1
  %handle.2 = load i64, ptr %member.2
  %image.2 = call spir_func %sampled @_Z40__spirv_ConvertHandleToSampledImageINTELm(i64 %handle.2)
  %red.2 = call spir_func float @_Z30__spirv_ImageSampleExplicitLodI32__spirv_SampledImage__image2d_rofDv2_fET0_T_T1_if(%sampled %image.2, <2 x float> %point, i32 2, float 0.0)
  store float %red.2, ptr addrspace(1) %out.at
  ret void
}
