# Black-box tests of modules, launches and the kernel language.

add_executable(language_tests
    call_test.cpp
    group_test.cpp
    instruction_test.cpp
    intel_binary_test.cpp
    kernel_binary_test.cpp
    launch_test.cpp
    link_test.cpp
    native_binary_test.cpp
    output_test.cpp
    sanitizer_test.cpp
    source_test.cpp)
target_link_libraries(language_tests PRIVATE test_support zello_common)
target_compile_definitions(language_tests PRIVATE "NADIR_FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures\""
    "NADIR_ZEBINS=\"${CMAKE_CURRENT_BINARY_DIR}\"")
target_compile_definitions(language_tests PRIVATE "NADIR_SYMBOLIZER=\"${LLVM_TOOLS_BINARY_DIR}/llvm-symbolizer\"")
add_dependencies(language_tests nadir)

foreach(extension INTEL_subgroups INTEL_function_pointers INTEL_bfloat16_conversion KHR_linkonce_odr
        KHR_subgroup_rotate KHR_integer_dot_product KHR_bit_instructions KHR_shader_clock)
    string(APPEND NADIR_SPIRV_EXTENSIONS ",+SPV_${extension}")
endforeach()
# Only the full header declares Intel's functions.
foreach(name calls empty exporter groups importer instructions launches output pointers pointer_targets stored third
        unsupported)
    nadir_add_spirv(language_tests ${name} kernels/${name}.cl -cl-no-stdinc -Xclang -finclude-default-header)
endforeach()
foreach(size 0 8 16 32)
    set(source kernels/sub_groups.cl -cl-no-stdinc -Xclang -finclude-default-header -DSIZE=${size})
    nadir_add_spirv(language_tests exchange_${size} ${source})
    nadir_add_spirv(language_tests blocks_${size} ${source} -DBLOCKS)
endforeach()
nadir_add_spirv(language_tests intel_calls kernels/intel_calls.cl)
nadir_add_spirv(language_tests groups_unoptimized kernels/groups.cl -O0)
set(source kernels/sanitized.cl -cl-no-stdinc -Xclang -finclude-default-header)
nadir_add_spirv(language_tests sanitized ${source})
nadir_add_spirv(language_tests sanitized_unoptimized ${source} -O0)

# As a user of ocloc would make them. No device of the tests runs their code.
function(add_foreign_binary name input)
    cmake_path(ABSOLUTE_PATH input)
    add_custom_command(
        OUTPUT ${name}.zebin
        COMMAND "${NADIR_OCLOC}" compile -qq -file "${input}" ${ARGN} -o ${name}.zebin
        DEPENDS caller_spirv foreign_spirv "${input}" "${NADIR_OCLOC}"
        VERBATIM)
    target_sources(language_tests PRIVATE ${name}.zebin)
endfunction()

set(foreign "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/foreign.spv")
nadir_add_spirv(language_tests foreign kernels/foreign.cl)
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/constants.txt" "7: 5\n")
set(given -spirv_input -spec_const constants.txt -options "-cl-mad-enable -DA=1 -no-fusedCallWA")
add_foreign_binary(single "${foreign}" -device rkl ${given})
add_foreign_binary(archive "${foreign}" -device rkl,adl-s ${given})
add_foreign_binary(bare "${foreign}" -device rkl ${given} -exclude_ir)
add_foreign_binary(library kernels/third.cl -device rkl)
nadir_add_spirv(language_tests caller kernels/caller.cl)
add_foreign_binary(caller "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/caller.spv" -spirv_input -device rkl,adl-s)

list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(language_tests NO_PRETTY_VALUES
    PROPERTIES LABELS device ENVIRONMENT_MODIFICATION "${find_driver}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")
foreach(isa baseline avx2)
    nadir_add_test(Isa.${isa}.Language COMMAND language_tests --gtest_filter=Calls.*:Groups.*:Instructions.*
                   ENVIRONMENT NADIR_HOST_ISA=set:${isa})
endforeach()
