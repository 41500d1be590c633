; OpenCL C has no bfloat16. Each kernel's first argument takes the results.
target triple = "spir64"

declare spir_func i64 @_Z13get_global_idj(i32)

define spir_kernel void @convert(ptr addrspace(1) %out, ptr addrspace(1) %doubles, ptr addrspace(1) %longs) {
  %i = call spir_func i64 @_Z13get_global_idj(i32 0)
  %at.double = getelementptr double, ptr addrspace(1) %doubles, i64 %i
  %at.long = getelementptr i64, ptr addrspace(1) %longs, i64 %i
  %double = load double, ptr addrspace(1) %at.double
  %long = load i64, ptr addrspace(1) %at.long
  %float = fptrunc double %double to float
  %a = fptrunc float %float to bfloat
  %b = fptrunc double %double to bfloat
  %c = sitofp i64 %long to bfloat
  %less = fcmp olt bfloat %a, %c
  %least = select i1 %less, bfloat %a, bfloat %c
  %d = fadd bfloat %least, %least
  %v0 = insertelement <4 x bfloat> undef, bfloat %a, i32 0
  %v1 = insertelement <4 x bfloat> %v0, bfloat %b, i32 1
  %v2 = insertelement <4 x bfloat> %v1, bfloat %c, i32 2
  %v3 = insertelement <4 x bfloat> %v2, bfloat %d, i32 3
  %wide = fpext <4 x bfloat> %v3 to <4 x float>
  %at = getelementptr <4 x float>, ptr addrspace(1) %out, i64 %i
  store <4 x float> %wide, ptr addrspace(1) %at
  ret void
}

!opencl.ocl.version = !{!0}
!0 = !{i32 2, i32 0}
