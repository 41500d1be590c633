# From OpenCL C to SPIR-V.

# The optimizer makes integers of odd widths.
set(NADIR_SPIRV_EXTENSIONS
    +SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max,+SPV_INTEL_arbitrary_precision_integers)

# Compiles OpenCL C to bin/kernels/NAME.spv, where programs find it beside themselves. Further arguments
# are for clang, but for FOLDER, which names another place.
function(nadir_add_spirv target name source)
    cmake_parse_arguments(PARSE_ARGV 3 spirv "" FOLDER "")
    if(NOT spirv_FOLDER)
        set(spirv_FOLDER "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels")
    endif()
    set(bitcode "${CMAKE_CURRENT_BINARY_DIR}/${name}.bc")
    set(module "${spirv_FOLDER}/${name}.spv")
    cmake_path(ABSOLUTE_PATH source)
    add_custom_command(
        OUTPUT "${module}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${spirv_FOLDER}"
        COMMAND "${NADIR_CLANG}" -cl-std=CL2.0 -target spir64 -O2 -Werror ${spirv_UNPARSED_ARGUMENTS}
                -MD -MF "${bitcode}.d" -MT "${module}" -emit-llvm -c "${source}" -o "${bitcode}"
        COMMAND "${NADIR_TRANSLATOR}" "--spirv-ext=${NADIR_SPIRV_EXTENSIONS}"
                "${bitcode}" -o "${module}"
        DEPENDS "${source}"
        DEPFILE "${bitcode}.d"
        VERBATIM)
    add_custom_target(${name}_spirv DEPENDS "${module}")
    add_dependencies(${target} ${name}_spirv)
endfunction()
