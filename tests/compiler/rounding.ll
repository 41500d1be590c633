; RUN: %compiler avx2 --passes settle-rounding < %s | %check --check-prefixes=CHECK,FUSED
; RUN: %compiler baseline --passes settle-rounding < %s | %check --check-prefixes=CHECK,APART

; CHECK-LABEL: @either(
; FUSED-NEXT: @llvm.fma.f32
; APART-NEXT: fmul float
define float @either(float %a, float %b, float %c) {
  %r = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %r
}

; CHECK-LABEL: @relaxed(
; FUSED: [[NEGATED:%.*]] = fneg float %a
; FUSED: call nnan ninf float @llvm.fma.f32(float [[NEGATED]], float %b, float %c)
; APART: fsub nnan ninf float
define float @relaxed(float %a, float %b, float %c) {
  %p = fmul fast float %a, %b
  %r = fsub fast float %c, %p
  ret float %r
}

; CHECK-LABEL: @strict(
; CHECK-NOT: @llvm.fma.f32(float %
define float @strict(float %a, float %b, float %c) {
  %p = fmul float %a, %b
  %r = fadd float %c, %p
  ret float %r
}
