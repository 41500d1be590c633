set(library "${CMAKE_CURRENT_BINARY_DIR}/library.bc")

add_custom_command(
    OUTPUT "${library}"
    COMMAND "${NADIR_CLANG}" -cl-std=CL1.2 -target nvptx64-- -O2 -Werror -fno-vectorize -fno-slp-vectorize
            -cl-fp32-correctly-rounded-divide-sqrt -Xclang -mlink-builtin-bitcode -Xclang "${NADIR_LIBCLC}"
            -MD -MF "${library}.d" -emit-llvm -c "${CMAKE_CURRENT_SOURCE_DIR}/lowering/library.cl" -o "${library}"
    DEPENDS lowering/library.cl "${NADIR_LIBCLC}"
    DEPFILE "${library}.d"
    VERBATIM)
set_source_files_properties(lowering/library.cpp PROPERTIES
    OBJECT_DEPENDS "${library}" COMPILE_DEFINITIONS "NADIR_LIBRARY_BITCODE=\"${library}\"")

add_executable(nadir_compiler
    convergence/optimize.cpp
    convergence/settle.cpp
    functions.cpp
    host/arguments.cpp
    host/barriers.cpp
    host/coalesce.cpp
    host/compile.cpp
    host/exits.cpp
    host/extract.cpp
    host/frame.cpp
    host/images.cpp
    host/item.cpp
    host/kernel_code.cpp
    host/line_table.cpp
    host/link.cpp
    host/mask_moves.cpp
    host/memory_plans.cpp
    host/narrowing.cpp
    host/plan.cpp
    host/private_memory.cpp
    host/rounding.cpp
    host/sanitizer.cpp
    host/services.cpp
    host/specialize.cpp
    host/target.cpp
    host/variants.cpp
    host/vector_math.cpp
    host/width.cpp
    host/work_group.cpp
    idle_atomics.cpp
    inspect.cpp
    loops.cpp
    lowering/arithmetic.cpp
    lowering/attributes.cpp
    lowering/builtin_table.cpp
    lowering/builtins.cpp
    lowering/calls.cpp
    lowering/conversions.cpp
    lowering/groups.cpp
    lowering/images.cpp
    lowering/inlining.cpp
    lowering/integers.cpp
    lowering/layout.cpp
    lowering/library.cpp
    lowering/lowering.cpp
    lowering/memory.cpp
    lowering/normalize.cpp
    lowering/output.cpp
    lowering/primitives.cpp
    lowering/relational.cpp
    lowering/software_images.cpp
    lowering/sub_groups.cpp
    lowering/synchronization.cpp
    lowering/texels.cpp
    lowering/vector_data.cpp
    lowering/work_items.cpp
    main.cpp
    passes.cpp
    pipeline.cpp
    program.cpp
    ptx/assembler_faults.cpp
    ptx/compile.cpp
    ptx/float_atomics.cpp
    ptx/images.cpp
    ptx/masks.cpp
    ptx/math.cpp
    ptx/memory.cpp
    ptx/primitives.cpp
    ptx/target.cpp
    ptx/textures.cpp
    ptx/variables.cpp
    ptx/warps.cpp
    simd/atomics.cpp
    simd/butterfly.cpp
    simd/collectives.cpp
    simd/control_flow.cpp
    simd/divergence.cpp
    simd/lanes.cpp
    simd/linear.cpp
    simd/masks.cpp
    simd/memory.cpp
    simd/strides.cpp
    simd/transpose.cpp
    simd/vectorize.cpp
    simd/widen.cpp
    source_lines.cpp
    target.cpp
    translator.cpp
    "${library}")
target_include_directories(nadir_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} "${NADIR_SPIRV_INCLUDE}")
# The time goes into LLVM's library, not into this code, and LLVM's headers are slow to optimize.
target_compile_options(nadir_compiler PRIVATE $<$<CONFIG:Release>:-O1>)
# It starts once for each kernel. LLVM's shared library would have to be relocated each time.
llvm_map_components_to_libnames(llvm_parts X86CodeGen NVPTXCodeGen Passes AsmParser Linker BitWriter DebugInfoDWARF)
target_link_libraries(nadir_compiler PRIVATE nadir_compiler_client ${llvm_parts})
target_link_options(nadir_compiler PRIVATE -no-pie -fuse-ld=gold -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed,-s)
set_target_properties(nadir_compiler PROPERTIES OUTPUT_NAME nadir-compiler RUNTIME_OUTPUT_DIRECTORY "${NADIR_TOOLS}")

add_subdirectory(front_end)
add_subdirectory(translation)

file(MAKE_DIRECTORY "${NADIR_TOOLS}")
file(CREATE_LINK "${NADIR_TRANSLATOR}" "${NADIR_TOOLS}/llvm-spirv" SYMBOLIC)
if(NADIR_LIBDEVICE)
    file(CREATE_LINK "${NADIR_LIBDEVICE}" "${NADIR_TOOLS}/libdevice.10.bc" SYMBOLIC)
endif()
add_dependencies(nadir nadir_compiler)
