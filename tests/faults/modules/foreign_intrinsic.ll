; An intrinsic for which no device has code. make_imports.py turns @Xlvm into @llvm.
target triple = "spir64"

declare spir_func float @Xlvm.nvvm.ex2.approx.f(float)

define spir_kernel void @k(ptr addrspace(1) %out, float %x) {
  %y = call spir_func float @Xlvm.nvvm.ex2.approx.f(float %x)
  store float %y, ptr addrspace(1) %out
  ret void
}
