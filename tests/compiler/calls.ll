; RUN: %compiler avx2 --passes resolve-pointers < %s | %check --check-prefix=RESOLVE
; RUN: %compiler avx2 --passes resolve-pointers,check-stack < %s | %check --check-prefix=STACK
; RUN: %compiler avx2 --passes resolve-pointers,check-stack,pass-ambient-values < %s | %check --check-prefix=AMBIENT
; RUN: %compiler avx2 --passes resolve-pointers,check-stack,return-exits < %s | %check --check-prefix=EXITS

@shared = internal addrspace(3) global i32 undef

; RESOLVE-LABEL: define void @kernel(
; RESOLVE: store ptr inttoptr (i64 11 to ptr)
; RESOLVE: call i32 @nadir.dispatch(i32 1, i64
; AMBIENT-LABEL: define void @kernel(
; AMBIENT: call void @uses_local(ptr addrspace(3) @shared)
; EXITS-LABEL: define void @kernel(
; EXITS: [[RESULT:%.*]] = call { i1, i32 } @nadir.dispatch(
; EXITS: [[ENDED:%.*]] = extractvalue { i1, i32 } [[RESULT]], 0
; EXITS: br i1 [[ENDED]]
; EXITS: call void @uses_local()
define void @kernel(ptr %table, ptr %f) "nadir-kernel"="k" {
  store ptr @plain, ptr %table
  store ptr @recursive, ptr %table
  store ptr @of_another_type, ptr %table
  %x = call i32 %f(i32 1)
  call void @uses_local()
  ret void
}

; STACK-LABEL: define internal i32 @plain(
; STACK-NEXT: ret
; AMBIENT: define internal i32 @plain(i32 %{{[a-z0-9]+}}) #
define internal i32 @plain(i32 %x) "nadir-address"="11" {
  ret i32 %x
}

; STACK-LABEL: define internal i32 @recursive(
; STACK: call i1 @nadir.primitive.stack_is_full(
; STACK: call void @nadir.primitive.report_fault.i32({{.*}}, i32 2)
; STACK-NEXT: call void @nadir.primitive.exit()
; AMBIENT-LABEL: define internal i32 @recursive(
; AMBIENT-NOT: @nadir.primitive.stack_limit
; AMBIENT: ret
define internal i32 @recursive(i32 %x) "nadir-address"="13" {
  %y = call i32 @recursive(i32 %x)
  ret i32 %y
}

define internal void @of_another_type() "nadir-address"="15" {
  ret void
}

; AMBIENT: define internal void @uses_local(ptr addrspace(3) [[SHARED:%.*]])
; AMBIENT-NEXT: store i32 0, ptr addrspace(3) [[SHARED]]
define internal void @uses_local() {
  store i32 0, ptr addrspace(3) @shared
  ret void
}

; RESOLVE-LABEL: define internal i32 @nadir.dispatch(
; RESOLVE: switch
; RESOLVE-NEXT: i64 11,
; RESOLVE-NEXT: i64 13,
; RESOLVE-NEXT: ]
; RESOLVE: call void @nadir.primitive.report_fault.i32({{.*}}, i32 1)
