add_executable(intel_tests
    capture_test.cpp
    discovery_test.cpp
    emulated_test.cpp
    failure_test.cpp
    hierarchy_test.cpp
    sensor_test.cpp
    setter_test.cpp
    usage_test.cpp
    work_test.cpp)
target_include_directories(intel_tests PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(intel_tests PRIVATE test_support zello_common emulator_control drm_headers)
target_compile_definitions(intel_tests PRIVATE
    "EMULATOR=\"$<TARGET_FILE:nadir-emulate>\"" "CAPTURES=\"${PROJECT_SOURCE_DIR}/../shared/data/sysfs\"")
add_dependencies(intel_tests nadir nadir-emulate basic_spirv)

list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(intel_tests TEST_PREFIX Intel. PROPERTIES ENVIRONMENT_MODIFICATION "${find_driver}"
    ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

foreach(machine b580 a380-i915 max1550x2)
    nadir_add_test(Intel.zello_sysman.${machine} COMMAND nadir-emulate --machine ${machine} -- $<TARGET_FILE:zello_sysman> -v)
endforeach()

include(Programs.cmake)
