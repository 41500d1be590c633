; RUN: %compiler avx2 --passes skip-idle-atomics < %s | %check

; CHECK-LABEL: @maximum(
; CHECK: load i32
; CHECK: br i1
; CHECK: atomicrmw max
define void @maximum(ptr addrspace(1) %p, i32 %v) {
  atomicrmw max ptr addrspace(1) %p, i32 %v monotonic
  ret void
}

; CHECK-LABEL: @awaited(
; CHECK: load atomic i32
define i32 @awaited(ptr addrspace(1) %p, i32 %v) {
  %old = atomicrmw or ptr addrspace(1) %p, i32 %v monotonic
  ret i32 %old
}

; CHECK-LABEL: @ordered(
; CHECK-NOT: load
define void @ordered(ptr addrspace(1) %p, i32 %v) {
  atomicrmw max ptr addrspace(1) %p, i32 %v seq_cst
  ret void
}
