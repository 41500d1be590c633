; RUN: %compiler avx2 --passes normalize-functions,inline < %s | %check

; CHECK-LABEL: define {{.*}}@kernel(
; CHECK-NOT: @small
; CHECK: call void @kept(
; CHECK: call void @recursive(
; A scope that is a parameter must become a constant, whatever the function asks for.
; CHECK: call void @__spirv_ControlBarrier(i32 2,
define void @kernel(ptr %p) "nadir-kernel"="k" {
  call void @small(ptr %p)
  call void @small(ptr %p)
  call void @kept(ptr %p)
  call void @recursive(ptr %p)
  call void @waits(i32 2)
  ret void
}

define internal void @small(ptr %p) {
  store volatile i32 1, ptr %p
  ret void
}

; A producer's promises are dropped.
; CHECK: define internal void @kept(ptr %p)
define internal void @kept(ptr noalias %p) noinline {
  store i32 2, ptr %p
  ret void
}

define internal void @recursive(ptr %p) {
  call void @recursive(ptr %p)
  ret void
}

define internal void @waits(i32 %scope) noinline {
  call void @__spirv_ControlBarrier(i32 %scope, i32 2, i32 0)
  ret void
}

declare void @__spirv_ControlBarrier(i32, i32, i32)
