# Products on the matrix units. scripts/check-matrices runs these tests on Intel's driver too.

add_executable(intel_matrix_tests matrix_test.cpp)
target_link_libraries(intel_matrix_tests PRIVATE test_support zello_common)
target_compile_definitions(intel_matrix_tests PRIVATE "MATRIX_KERNELS=\"${CMAKE_CURRENT_SOURCE_DIR}/kernels/matrix.cl\"")
add_dependencies(intel_matrix_tests nadir nadir-emulate)

foreach(machine b580 a380-i915 max1550x2 ptl)
    nadir_add_test(Intel.Matrices.${machine}
                   COMMAND nadir-emulate --machine ${machine} -- $<TARGET_FILE:intel_matrix_tests>
                   ENVIRONMENT NADIR_BACKENDS=set:intel)
endforeach()
