; The Khronos translator writes a selector of one bit as a Boolean.
target triple = "spir64"

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %selector = icmp eq i32 %n, 7
  switch i1 %selector, label %end [ i1 true, label %seven ]
seven:
  store i32 1, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
