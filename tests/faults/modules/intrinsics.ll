; Operations for which LLVM's code generators call a runtime library. make_imports.py turns @Xlvm into @llvm.
target triple = "spir64"

declare spir_func float @Xlvm.powi.f32.i32(float, i32)
declare spir_func float @Xlvm.ldexp.f32.i32(float, i32)
declare spir_func float @Xlvm.roundeven.f32(float)
declare spir_func float @Xlvm.nearbyint.f32(float)
declare spir_func i64 @Xlvm.lround.i64.f32(float)
declare spir_func i64 @Xlvm.llrint.i64.f32(float)
declare spir_func i200 @Xlvm.fshl.i200(i200, i200, i200)
declare spir_func i200 @Xlvm.fshr.i200(i200, i200, i200)
declare spir_func bfloat @Xlvm.exp2.bf16(bfloat)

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
  %wide = zext i32 %n to i200
  %far = mul i200 %wide, 133
  %left = call spir_func i200 @Xlvm.fshl.i200(i200 0, i200 %far, i200 %far)
  %right = call spir_func i200 @Xlvm.fshr.i200(i200 %wide, i200 0, i200 %far)
  %left.real = uitofp i200 %left to float
  %right.real = uitofp i200 %right to float
  %brief = sitofp i32 %n to bfloat
  %raised = call spir_func bfloat @Xlvm.exp2.bf16(bfloat %brief)
  %raised.real = fpext bfloat %raised to float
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
  %at7 = getelementptr float, ptr addrspace(1) %out, i64 7
  store float %left.real, ptr addrspace(1) %at7
  %at8 = getelementptr float, ptr addrspace(1) %out, i64 8
  store float %right.real, ptr addrspace(1) %at8
  %at9 = getelementptr float, ptr addrspace(1) %out, i64 9
  store float %raised.real, ptr addrspace(1) %at9
  ret void
}
