# Intel's compiler for its GPUs, which the driver runs, and which compiles the driver's own kernels.

# For every module: 64-bit addresses instead of surfaces, and names for global variables.
set(NADIR_OCLOC_OPTIONS "-cl-intel-greater-than-4GB-buffer-required -ze-take-global-address")

# What scripts/setup unpacks needs its own C library. The driver finds this launcher beside itself.
set(intel_compiler "${NADIR_DEPS}/intel-compiler/usr")
file(GLOB intel_compiler_program CONFIGURE_DEPENDS "${intel_compiler}/bin/ocloc-*")
if(intel_compiler_program)
    set(intel_libraries "${intel_compiler}/lib/x86_64-linux-gnu")
    file(GLOB intel_compiler_version CONFIGURE_DEPENDS RELATIVE "${intel_libraries}" "${intel_libraries}/libigc.so.*.*")
    set(NADIR_OCLOC "${NADIR_TOOLS}/ocloc")
    # The version is there so that a new one changes the file, by which the cache knows the compiler.
    file(GENERATE OUTPUT "${NADIR_OCLOC}" CONTENT "#!/bin/sh
# ${intel_compiler_version}
exec '${intel_libraries}/ld-linux-x86-64.so.2' --library-path '${intel_libraries}' '${intel_compiler_program}' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
else()
    find_program(NADIR_OCLOC ocloc REQUIRED)
endif()

# Compiles the file SPIRV to the file OUTPUT, as the driver would. DEVICE is as ocloc names it. 12.55.8 runs on
# every Xe-HPG GPU, 12.60.7 on every Xe-HPC one, and 20.1.0 on every Xe2 one.
function(nadir_add_zebin output spirv device)
    add_custom_command(
        OUTPUT "${output}"
        COMMAND "${NADIR_OCLOC}" compile -q --format zebin -device ${device} -options "${NADIR_OCLOC_OPTIONS}"
                -exclude_ir -spirv_input -file "${spirv}" -o "${output}"
        DEPENDS "${spirv}" "${NADIR_OCLOC}"
        VERBATIM)
endfunction()
