add_executable(unit_tests
    "${PROJECT_SOURCE_DIR}/source/core/allocation_table.cpp"
    allocation_table_test.cpp
    cache_test.cpp
    cgroup_test.cpp
    child_test.cpp
    compiler_client_test.cpp
    decoder_test.cpp
    equations_test.cpp
    host_sensor_test.cpp
    intel_command_test.cpp
    kernel_text_test.cpp
    oa_sets_test.cpp
    partition_test.cpp
    pool_test.cpp
    report_buffer_test.cpp
    settings_test.cpp
    spirv_test.cpp
    thread_pool_test.cpp
    tuner_test.cpp)
target_include_directories(unit_tests SYSTEM PRIVATE "${NADIR_SPIRV_INCLUDE}")
target_link_libraries(unit_tests PRIVATE test_support nadir_devices nadir_metric_data "${NADIR_PUGIXML}")
target_compile_definitions(unit_tests PRIVATE "METRIC_SETS=\"${NADIR_METRIC_SETS}\"" "GENXML=\"${NADIR_GENXML}\"")
gtest_discover_tests(unit_tests TEST_PREFIX Unit. DISCOVERY_MODE PRE_TEST)
