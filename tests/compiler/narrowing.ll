; RUN: %compiler avx2 --passes narrow-loops < %s | %check
; RUN: sed 's/icmp ult i32 %%i, %%n/icmp ugt i32 %%i, %%n/' %s | %compiler avx2 --passes narrow-loops | %check --check-prefix=KEPT
; RUN: sed 's/; effect/store i32 0, ptr %%p/' %s | %compiler avx2 --passes narrow-loops | %check --check-prefix=KEPT
; RUN: sed 's/; use/store i32 %%i, ptr %%p/' %s | %compiler avx2 --passes narrow-loops | %check --check-prefix=KEPT

; CHECK: br i1 %live, label %body, label %done
; KEPT: br i1 %live, label %body, label %latch
define void @entry(ptr %p, i32 %n) "nadir-kernel"="k" {
start:
  br label %header
header:
  %i = phi i32 [ 0, %start ], [ %next, %latch ]
  %live = icmp ult i32 %i, %n
  br i1 %live, label %body, label %latch
body:
  store volatile i32 %i, ptr %p
  br label %latch
latch:
  ; effect
  %next = add nuw i32 %i, 16
  %more = icmp ult i32 %next, 256
  br i1 %more, label %header, label %done
done:
  ; use
  ret void
}
