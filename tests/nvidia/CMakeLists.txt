list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)

add_executable(nvidia_gpu_tests gpu_test.cpp)
target_link_libraries(nvidia_gpu_tests PRIVATE test_support zello_common)
add_dependencies(nvidia_gpu_tests nadir basic_spirv samples_spirv)
nadir_add_spirv(nvidia_gpu_tests rounding rounding.cl)
gtest_discover_tests(nvidia_gpu_tests TEST_PREFIX Nvidia. PROPERTIES LABELS device
    ENVIRONMENT_MODIFICATION "${find_driver}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

# Without a GPU, NVIDIA's assembler is the judge.
find_program(NADIR_PTXAS ptxas HINTS /usr/local/cuda/bin)
nadir_add_test(Nvidia.Ptx COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/ptx_test.py"
    $<TARGET_FILE:nadir_command> "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels" "${NADIR_PTXAS}")
set_tests_properties(Nvidia.Ptx PROPERTIES SKIP_RETURN_CODE 77)

if(NADIR_NVIDIA_INCLUDE)
    add_subdirectory(stand_in)

    add_executable(nvidia_stand_in_tests declarations.cpp discovery_test.cpp stand_in_rules_test.cpp stand_in_test.cpp)
    target_link_libraries(nvidia_stand_in_tests PRIVATE test_support zello_common nadir_os stand_in_cuda)
    target_compile_definitions(nvidia_stand_in_tests PRIVATE "METRIC_FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures\"")
    # The driver must find the stand-ins loaded, even where no test calls them.
    target_link_options(nvidia_stand_in_tests PRIVATE LINKER:--no-as-needed)
    add_dependencies(nvidia_stand_in_tests nadir samples_spirv)
    gtest_discover_tests(nvidia_stand_in_tests TEST_PREFIX Nvidia. PROPERTIES
        ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=set:${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
        ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

    include(OnStandIn.cmake)
endif()
