add_executable(blackbox_tests
    api_test.cpp
    atomic_test.cpp
    bare_handle_test.cpp
    cache_test.cpp
    client_test.cpp
    counter_event_test.cpp
    destroyed_list_test.cpp
    event_test.cpp
    fabric_test.cpp
    freed_memory_test.cpp
    graph_capture_test.cpp
    graph_event_test.cpp
    graph_kernel_test.cpp
    graph_refusal_test.cpp
    hierarchy_test.cpp
    host_metric_test.cpp
    import_ending_test.cpp
    imported_memory_test.cpp
    intel_extension_test.cpp
    ipc_test.cpp
    kernel_test.cpp
    limit_test.cpp
    math_test.cpp
    memory_test.cpp
    metric_data_test.cpp
    metric_test.cpp
    module_test.cpp
    mutable_event_test.cpp
    mutable_launch_test.cpp
    mutable_refusal_test.cpp
    process_test.cpp
    queue_test.cpp
    queue_wait_test.cpp
    random_graph_test.cpp
    security_test.cpp
    shared_kernel_test.cpp
    shared_slab_test.cpp
    shortcut_test.cpp
    start_up_test.cpp
    sysman_test.cpp
    tuning_test.cpp
    type_test.cpp
    virtual_memory_test.cpp)
target_link_libraries(blackbox_tests PRIVATE test_support zello_common)
target_compile_definitions(blackbox_tests PRIVATE "METRIC_FIXTURES=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures\"")
add_dependencies(blackbox_tests nadir samples_spirv)
include(Implemented.cmake)
nadir_list_implemented(blackbox_tests)

foreach(name basic commands math shortcuts tuning types)
    nadir_add_spirv(blackbox_tests ${name} kernels/${name}.cl)
endforeach()
foreach(name most_private too_private too_local)
    nadir_add_spirv(blackbox_tests ${name} kernels/limits.cl -D${name})
endforeach()
nadir_add_spirv(blackbox_tests tuning_relaxed kernels/tuning.cl -cl-fast-relaxed-math -ffp-contract=fast)
nadir_add_spirv(blackbox_tests busy kernels/busy.cl -g)
nadir_add_spirv(blackbox_tests atomics kernels/atomics.cl -D__opencl_c_ext_fp32_global_atomic_add
                -D__opencl_c_ext_fp32_global_atomic_min_max -Dcl_ext_float_atomics)

# A discovered test's property cannot be a list.
list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(blackbox_tests NO_PRETTY_VALUES
    PROPERTIES LABELS device ENVIRONMENT_MODIFICATION "${find_driver}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

# The tests above use the best instruction set that this machine has.
foreach(isa baseline avx2)
    nadir_add_test(Isa.${isa}.Kernel COMMAND blackbox_tests --gtest_filter=Kernel.*:Atomics.*:Types.*:Shortcuts.*
                   ENVIRONMENT NADIR_HOST_ISA=set:${isa})
endforeach()

foreach(isa baseline avx2 avx512)
    nadir_add_test(Tuning.Eager.${isa} COMMAND blackbox_tests --gtest_filter=Tuning.*:Shortcuts.*
                   ENVIRONMENT NADIR_BACKENDS=set:host NADIR_HOST_TUNING=set:eager NADIR_HOST_ISA=set:${isa})
endforeach()

nadir_add_test(RandomGraphs.OnSubDevices COMMAND blackbox_tests --gtest_filter=RandomGraphs.*
               ENVIRONMENT NADIR_HOST_PARTITION=set:2x2 TEST_FIRST_SEED=set:1000)

include(Loaders.cmake)
