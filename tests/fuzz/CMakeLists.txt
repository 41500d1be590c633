add_library(fuzz_targets OBJECT
    compiler_targets.cpp
    ipc_targets.cpp
    kernel_reply_targets.cpp
    metric_targets.cpp
    system_targets.cpp
    "${PROJECT_SOURCE_DIR}/os_interface/windows/kmd_block.cpp"
    "${PROJECT_SOURCE_DIR}/source/core/hierarchy.cpp")
target_include_directories(fuzz_targets PUBLIC .. PRIVATE "${PROJECT_SOURCE_DIR}/samples" "${PROJECT_SOURCE_DIR}/include")
target_include_directories(fuzz_targets SYSTEM PRIVATE "${NADIR_SPIRV_INCLUDE}")
target_compile_definitions(fuzz_targets PUBLIC "TESTS_FOLDER=\"${PROJECT_SOURCE_DIR}/tests\"")
target_link_libraries(fuzz_targets PUBLIC nadir_devices nadir_metric_data nadir_opencl_reflection level_zero_loader PRIVATE drm_headers)

if(NADIR_SANITIZER)
    add_executable(nadir_fuzzer fuzzer.cpp)
    target_link_libraries(nadir_fuzzer PRIVATE fuzz_targets)
    add_dependencies(nadir_fuzzer nadir)
    target_link_options(nadir_fuzzer PRIVATE -fsanitize=fuzzer)
else()
    target_compile_options(fuzz_targets PRIVATE -O0)
    # The fuzzer's entry points go along, so that they are checked like all other code.
    add_executable(fuzz_tests fuzzer.cpp replay_test.cpp)
    target_link_libraries(fuzz_tests PRIVATE fuzz_targets test_support)
    add_dependencies(fuzz_tests nadir)
    nadir_add_test(Parsers COMMAND fuzz_tests)
endif()
