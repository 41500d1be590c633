# Black-box tests of OpenCL, through the system's loader.

add_executable(opencl_tests kernel_test.cpp memory_test.cpp pointer_test.cpp program_test.cpp queue_test.cpp sweep_test.cpp)
target_link_libraries(opencl_tests PRIVATE test_support OpenCL::OpenCL)
target_compile_definitions(opencl_tests PRIVATE "FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures\"")
add_dependencies(opencl_tests nadir_opencl)

set(vendors "OCL_ICD_VENDORS=set:${PROJECT_BINARY_DIR}/etc/OpenCL/vendors")
gtest_discover_tests(opencl_tests TEST_FILTER -OpenClParts.*
    PROPERTIES LABELS device ENVIRONMENT_MODIFICATION "${vendors}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

nadir_add_test(OpenCl.Parts COMMAND opencl_tests --gtest_filter=OpenClParts.*
               ENVIRONMENT NADIR_BACKENDS=set:host NADIR_HOST_PARTITION=set:2 "${vendors}")

foreach(machine b580 tgl-i915)
    nadir_add_test(OpenCl.${machine} COMMAND nadir-emulate --machine ${machine} -- $<TARGET_FILE:opencl_tests>
                           --gtest_filter=-OpenClParts.*
                   ENVIRONMENT NADIR_BACKENDS=set:intel "${vendors}")
endforeach()

# The stand-in runs no PTX.
if(TARGET stand_in_cuda)
    nadir_add_test(OpenCl.OnStandIn COMMAND opencl_tests --gtest_filter=OpenClQueue.*:OpenClMemory.*:OpenClPointers.*
        ENVIRONMENT NADIR_BACKENDS=set:nvidia CUDA_VISIBLE_DEVICES=unset: "${vendors}"
                    "LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:stand_in_cuda>")
endif()
