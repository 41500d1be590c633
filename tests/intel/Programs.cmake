# Tests of modules and launches. Each run has a whole emulated machine, so the tests share a process.

add_executable(intel_program_tests ocloc_test.cpp thread_test.cpp zebin_test.cpp)
target_link_libraries(intel_program_tests PRIVATE test_support zello_common)
target_compile_definitions(intel_program_tests PRIVATE "OCLOC=\"${NADIR_OCLOC}\""
    "ZEBINS=\"${CMAKE_CURRENT_BINARY_DIR}\"" "FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures\"")
add_dependencies(intel_program_tests nadir nadir-emulate)

string(APPEND NADIR_SPIRV_EXTENSIONS ",+SPV_INTEL_function_pointers")
foreach(name buffers special threads)
    nadir_add_spirv(intel_program_tests ${name} kernels/${name}.cl -fno-slp-vectorize)
endforeach()

# As a user of ocloc would make them, without the driver's options.
function(add_plain_zebin name)
    set(spirv "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/buffers.spv")
    add_custom_command(
        OUTPUT ${name}.zebin
        COMMAND "${NADIR_OCLOC}" compile -qq -spirv_input -file "${spirv}" ${ARGN} -o ${name}.zebin
        DEPENDS buffers_spirv "${spirv}" "${NADIR_OCLOC}"
        VERBATIM)
    target_sources(intel_program_tests PRIVATE ${name}.zebin)
endfunction()

set(gpus -device acm-g11,pvc,bmg-g21)
add_plain_zebin(default ${gpus})
add_plain_zebin(bindful ${gpus} -force_stos_opt -stateful_address_mode bindful)
add_plain_zebin(bindless ${gpus} -force_stos_opt)
add_plain_zebin(foreign -device tgllp)
add_plain_zebin(foreign_alone -device tgllp -exclude_ir)

foreach(machine b580 a380-i915 max1550x2)
    nadir_add_test(Intel.Programs.${machine}
                   COMMAND nadir-emulate --machine ${machine} -- $<TARGET_FILE:intel_program_tests>
                   ENVIRONMENT NADIR_BACKENDS=set:intel)
    nadir_add_test(Intel.Language.${machine} COMMAND nadir-emulate --machine ${machine} -- $<TARGET_FILE:language_tests>
                   ENVIRONMENT NADIR_BACKENDS=set:intel)
endforeach()
nadir_add_test(Intel.Programs.TimeLimit
               COMMAND nadir-emulate --machine b580 -- $<TARGET_FILE:intel_program_tests> --gtest_filter=*TimeLimit
               ENVIRONMENT NADIR_BACKENDS=set:intel NADIR_BUILD_TIMEOUT=set:1)
