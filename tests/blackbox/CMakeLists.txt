set(NADIR_RANDOM_KERNELS 1 48 CACHE STRING "The first seed of the random test kernels, and how many there are")

add_executable(blackbox_tests
    api_test.cpp
    atomic_test.cpp
    cache_test.cpp
    counter_event_test.cpp
    event_test.cpp
    hierarchy_test.cpp
    host_metric_test.cpp
    ipc_test.cpp
    kernel_test.cpp
    limit_test.cpp
    math_test.cpp
    memory_test.cpp
    metric_data_test.cpp
    metric_test.cpp
    module_test.cpp
    process_test.cpp
    queue_test.cpp
    random_graph_test.cpp
    random_kernel_test.cpp
    reference_kernels.cpp
    security_test.cpp
    shortcut_test.cpp
    start_up_test.cpp
    sysman_test.cpp
    type_test.cpp
    virtual_memory_test.cpp
    random.cl)
target_link_libraries(blackbox_tests PRIVATE test_support zello_common)
target_compile_definitions(blackbox_tests PRIVATE "METRIC_FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures\"")
add_dependencies(blackbox_tests nadir samples_spirv)

foreach(name basic math shortcuts types)
    nadir_add_spirv(blackbox_tests ${name} kernels/${name}.cl)
endforeach()
foreach(name most_private too_private too_local)
    nadir_add_spirv(blackbox_tests ${name} kernels/limits.cl -D${name})
endforeach()
nadir_add_spirv(blackbox_tests busy kernels/busy.cl -g)
nadir_add_spirv(blackbox_tests atomics kernels/atomics.cl -D__opencl_c_ext_fp32_global_atomic_add
                -D__opencl_c_ext_fp32_global_atomic_min_max -Dcl_ext_float_atomics)

add_custom_command(
    OUTPUT random.cl
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/random_kernels.py" ${NADIR_RANDOM_KERNELS} random.cl
    DEPENDS random_kernels.py
    VERBATIM)
add_custom_target(random_kernels DEPENDS random.cl)
nadir_add_spirv(blackbox_tests random "${CMAKE_CURRENT_BINARY_DIR}/random.cl" -w)
nadir_add_spirv(blackbox_tests random_unoptimized "${CMAKE_CURRENT_BINARY_DIR}/random.cl" -w -O0)
add_dependencies(random_spirv random_kernels)
add_dependencies(random_unoptimized_spirv random_kernels)
target_include_directories(blackbox_tests SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# A discovered test's property cannot be a list.
list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(blackbox_tests NO_PRETTY_VALUES
    PROPERTIES LABELS device ENVIRONMENT_MODIFICATION "${find_driver}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

# The tests above use the best instruction set that this machine has.
foreach(isa baseline avx2)
    foreach(suites "Kernel.*:Atomics.*:Types.*:Shortcuts.*" "RandomKernels.AreRightWhenVectorized")
        string(REGEX MATCH "[A-Za-z]+" name "${suites}")
        nadir_add_test(Isa.${isa}.${name} COMMAND blackbox_tests --gtest_filter=${suites} ENVIRONMENT NADIR_HOST_ISA=set:${isa})
    endforeach()
endforeach()

nadir_add_test(RandomGraphs.OnSubDevices COMMAND blackbox_tests --gtest_filter=RandomGraphs.*
               ENVIRONMENT NADIR_HOST_PARTITION=set:2x2 TEST_FIRST_SEED=set:1000)

include(Loaders.cmake)
