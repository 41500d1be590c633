; RUN: %compiler sm_90 --passes doubt-reconvergence,keep-choices-whole,adapt-memory < %s | %check

; CHECK-LABEL: define void @two_entries(
; CHECK: irr.guard:
; CHECK: nanosleep
define void @two_entries(i1 %c, i1 %d) {
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  br i1 %d, label %a, label %end
end:
  ret void
}

; CHECK-LABEL: define void @two_ways_back(
; CHECK: nanosleep
define void @two_ways_back(i1 %c, i1 %d) {
  br label %a
a:
  br i1 %c, label %a, label %b
b:
  br i1 %d, label %a, label %end
end:
  ret void
}

; CHECK-LABEL: define void @choice_in_loop(
; CHECK: nanosleep
define void @choice_in_loop(i1 %c, i1 %d) {
  br label %a
a:
  br i1 %c, label %b, label %latch
b:
  br label %latch
latch:
  br i1 %d, label %a, label %end
end:
  ret void
}

; CHECK-LABEL: @choices(
; CHECK: %outside = select i1 %either
; CHECK: [[HIDDEN:%.*]] = call i1 asm "mov.pred
; CHECK: %inside = select i1 [[HIDDEN]]
define i32 @choices(i1 %c, i1 %d, i32 %x) {
  %either = or i1 %c, %d
  %outside = select i1 %either, i32 %x, i32 1
  br label %a
a:
  %inside = select i1 %either, i32 %outside, i32 2
  br i1 %d, label %a, label %end
end:
  ret i32 %inside
}

; CHECK-LABEL: @through_generic(
; CHECK: [[NUMBER:%.*]] = call i64 asm "mov.b64
; CHECK: inttoptr i64 [[NUMBER]] to ptr
define i32 @through_generic(ptr addrspace(4) %p) {
  %x = load i32, ptr addrspace(4) %p
  ret i32 %x
}

; CHECK-LABEL: define void @plain_loop(
; CHECK-NOT: nanosleep
define void @plain_loop(i1 %c, ptr addrspace(4) %p) {
  br label %a
a:
  call void @writes(ptr addrspace(4) %p)
  br i1 %c, label %a, label %end
end:
  ret void
}

; CHECK-LABEL: define void @recursive(
; CHECK: call void @recursive()
; CHECK-NEXT: nanosleep
define void @recursive() {
  call void @recursive()
  ret void
}

; CHECK: define void @writes(ptr addrspace(4) %p) {
define void @writes(ptr addrspace(4) %p) memory(argmem: write) {
  store i32 0, ptr addrspace(4) %p
  ret void
}

; CHECK-LABEL: @bytes(
; CHECK-COUNT-16: load i8
; CHECK: load <16 x i8>
define <16 x i8> @bytes(ptr addrspace(1) %p) {
  %unaligned = load <16 x i8>, ptr addrspace(1) %p, align 1
  %aligned = load <16 x i8>, ptr addrspace(1) %p, align 16
  %sum = add <16 x i8> %unaligned, %aligned
  ret <16 x i8> %sum
}
