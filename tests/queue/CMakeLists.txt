# The engine is compiled here again, with its assertions.
get_target_property(engine nadir_backend SOURCES)
list(FILTER engine INCLUDE REGEX "^common/(queue|sync)/")
list(TRANSFORM engine PREPEND "${PROJECT_SOURCE_DIR}/source/")

add_executable(queue_tests
    ${engine}
    allocation_faults.cpp
    bundle_test.cpp
    containers_test.cpp
    engine_test.cpp
    fake_device.cpp
    fake_queue.cpp
    loss_test.cpp
    random_program.cpp
    random_test.cpp
    stream_test.cpp)
target_compile_options(queue_tests PRIVATE -UNDEBUG)
target_link_libraries(queue_tests PRIVATE test_support nadir_os Boost::headers)
# ThreadSanitizer defines operator new, so allocation_faults.cpp cannot replace it.
target_link_options(queue_tests PRIVATE LINKER:--wrap=_Znwm)
gtest_discover_tests(queue_tests TEST_PREFIX Engine. DISCOVERY_MODE PRE_TEST)
