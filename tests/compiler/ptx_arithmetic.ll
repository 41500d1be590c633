; RUN: %compiler sm_90 --passes replace-remainders,clear-signs < %s | %check

; CHECK-LABEL: @remainder(
; CHECK-NEXT: call float @_Z16__spirv_ocl_fmod
define float @remainder(float %x, float %y) {
  %r = frem float %x, %y
  ret float %r
}

; CHECK-LABEL: @bits_of_magnitude(
; CHECK: and i32 {{.*}}, 2147483647
define i32 @bits_of_magnitude(float %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  %bits = bitcast float %magnitude to i32
  ret i32 %bits
}

; CHECK-LABEL: @magnitude(
; CHECK-NOT: and i32
define float @magnitude(float %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  ret float %magnitude
}
