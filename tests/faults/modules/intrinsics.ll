; Operations for which LLVM's code generators call a runtime library. make_imports.py turns @Xlvm into @llvm.
target triple = "spir64"

declare spir_func float @Xlvm.powi.f32.i32(float, i32)
declare spir_func float @Xlvm.ldexp.f32.i32(float, i32)
declare spir_func float @Xlvm.roundeven.f32(float)
declare spir_func float @Xlvm.nearbyint.f32(float)
declare spir_func i64 @Xlvm.lround.i64.f32(float)
declare spir_func i64 @Xlvm.llrint.i64.f32(float)

define spir_kernel void @k(ptr addrspace(1) %out, float %x, i32 %n, float %large) {
  %power = call spir_func float @Xlvm.powi.f32.i32(float %x, i32 %n)
  %scaled = call spir_func float @Xlvm.ldexp.f32.i32(float %x, i32 %n)
  %even = call spir_func float @Xlvm.roundeven.f32(float %x)
  %near = call spir_func float @Xlvm.nearbyint.f32(float %x)
  %away = call spir_func i64 @Xlvm.lround.i64.f32(float %x)
  %whole = call spir_func i64 @Xlvm.llrint.i64.f32(float %x)
  %rest = frem float %large, %x
  %away.real = sitofp i64 %away to float
  %whole.real = sitofp i64 %whole to float
  %at0 = getelementptr float, ptr addrspace(1) %out, i64 0
  store float %power, ptr addrspace(1) %at0
  %at1 = getelementptr float, ptr addrspace(1) %out, i64 1
  store float %scaled, ptr addrspace(1) %at1
  %at2 = getelementptr float, ptr addrspace(1) %out, i64 2
  store float %even, ptr addrspace(1) %at2
  %at3 = getelementptr float, ptr addrspace(1) %out, i64 3
  store float %near, ptr addrspace(1) %at3
  %at4 = getelementptr float, ptr addrspace(1) %out, i64 4
  store float %away.real, ptr addrspace(1) %at4
  %at5 = getelementptr float, ptr addrspace(1) %out, i64 5
  store float %whole.real, ptr addrspace(1) %at5
  %at6 = getelementptr float, ptr addrspace(1) %out, i64 6
  store float %rest, ptr addrspace(1) %at6
  ret void
}
