# Black-box tests of the numeric built-ins, against MPFR and 128-bit integers.

# Static, so that the programs run on a machine that has only a GPU's driver.
find_library(NADIR_MPFR libmpfr.a REQUIRED)
find_library(NADIR_GMP libgmp.a REQUIRED)

add_library(math_reference STATIC functions.cpp numbers.cpp)
target_link_libraries(math_reference PUBLIC zello_common PRIVATE "${NADIR_MPFR}" "${NADIR_GMP}")
# The time goes into MPFR and the C library.
target_compile_options(math_reference PRIVATE -O1)
add_dependencies(math_reference nadir)

add_executable(math_tests conversion_test.cpp function_test.cpp geometry_test.cpp integer_test.cpp)
target_link_libraries(math_tests PRIVATE test_support math_reference)

add_executable(check_math check_math.cpp)
target_link_libraries(check_math PRIVATE math_reference)

set(folder FOLDER "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/math")
foreach(name conversions geometry integers)
    nadir_add_spirv(math_tests ${name} kernels/${name}.cl ${folder} -fno-slp-vectorize)
endforeach()
set(types half float double)
set(widths 16 32 64)
foreach(type width IN ZIP_LISTS types widths)
    set(source kernels/functions.cl ${folder} -fno-slp-vectorize -DT=${type} -DWIDTH=${width})
    nadir_add_spirv(math_reference functions_${type} ${source})
    nadir_add_spirv(math_tests constants_${type} ${source} -DCONSTANTS)
endforeach()

list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(math_tests NO_PRETTY_VALUES
    PROPERTIES LABELS device ENVIRONMENT_MODIFICATION "${find_driver}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

# The tests above use the best instruction set that this machine has. Constants are folded before that matters.
set(at_run_time math_tests --gtest_filter=-*Constants)
foreach(isa baseline avx2)
    nadir_add_test(Isa.${isa}.Math COMMAND ${at_run_time} ENVIRONMENT NADIR_HOST_ISA=set:${isa})
endforeach()
nadir_add_test(OneLane.Math COMMAND ${at_run_time} ENVIRONMENT TEST_BUILD_FLAGS=set:-nadir-one-lane)
foreach(machine b580 a380-i915)
    nadir_add_test(Intel.Math.${machine} COMMAND nadir-emulate --machine ${machine} -- $<TARGET_FILE:math_tests>
                   ENVIRONMENT NADIR_BACKENDS=set:intel)
endforeach()
nadir_add_test(CheckMath.Sample COMMAND check_math --every 4099 --samples 1 tanh)
