; Barriers keep their company, and atomics and fences their scope.
; RUN: %compiler avx2 --passes lower-builtins < %s | %check
; RUN: %compiler avx2 --passes lower-builtins,provide-primitives < %s | %check --check-prefix=HOST
; RUN: %compiler sm_90 --passes lower-builtins,adapt-memory < %s | %check --check-prefix=PTX

; CHECK-LABEL: @barriers(
; CHECK-NEXT: call void @nadir.primitive.barrier() [[GROUP:#[0-9]+]]
; CHECK-NEXT: call void @nadir.primitive.sub_group_barrier() [[SUB_GROUP:#[0-9]+]]
; CHECK-NEXT: fence syncscope("device")
; CHECK-NEXT: call void @nadir.primitive.barrier()
; CHECK-NEXT: fence syncscope("device")
define void @barriers() {
  call void @__spirv_ControlBarrier(i32 2, i32 2, i32 272)
  call void @__spirv_ControlBarrier(i32 3, i32 3, i32 272)
  call void @__spirv_ControlBarrier(i32 2, i32 1, i32 528)
  ret void
}

; HOST-LABEL: @fences(
; HOST-NEXT: fence syncscope("singlethread")
; HOST-NEXT: fence seq_cst
; HOST-NEXT: fence seq_cst
; PTX-LABEL: @fences(
; PTX-NEXT: membar.cta
; PTX-NEXT: membar.gl
; PTX-NEXT: membar.sys
define void @fences() {
  call void @__spirv_MemoryBarrier(i32 2, i32 528)
  call void @__spirv_MemoryBarrier(i32 1, i32 528)
  call void @__spirv_MemoryBarrier(i32 0, i32 528)
  ret void
}

; PTX-LABEL: @in_device(
; PTX-NEXT: membar.gl
; PTX-NEXT: atomicrmw
; PTX-NEXT: membar.gl
define i32 @in_device(ptr addrspace(1) %p) {
  %old = call i32 @__spirv_AtomicIAdd(ptr addrspace(1) %p, i32 1, i32 8, i32 1)
  ret i32 %old
}

; PTX-LABEL: @in_system(
; PTX-NEXT: scope of the system
; PTX-NEXT: membar.sys
; PTX-NEXT: atomicrmw
; PTX-NEXT: membar.sys
define i32 @in_system(ptr addrspace(1) %p) {
  %old = call i32 @__spirv_AtomicIAdd(ptr addrspace(1) %p, i32 0, i32 8, i32 1)
  ret i32 %old
}

; CHECK-DAG: attributes [[GROUP]] = { "nadir-company"="4" }
; CHECK-DAG: attributes [[SUB_GROUP]] = { "nadir-company"="2" }
declare void @__spirv_ControlBarrier(i32, i32, i32)
declare void @__spirv_MemoryBarrier(i32, i32)
declare i32 @__spirv_AtomicIAdd(ptr addrspace(1), i32, i32, i32)
