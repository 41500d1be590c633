find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_link_libraries(test_support INTERFACE GTest::gmock_main)
# GoogleTest's macros are slow to optimize, and the time goes into the driver.
target_compile_options(test_support INTERFACE -O0)

add_subdirectory(fuzz)
add_subdirectory(queue)
add_subdirectory(unit)
# The others only load the driver, so the plain build's serve.
if(NADIR_SANITIZER)
    return()
endif()

add_subdirectory(blackbox)
add_subdirectory(boundary)
add_subdirectory(command)
add_subdirectory(compiler)
add_subdirectory(faults)
add_subdirectory(intel)
add_subdirectory(language)
add_subdirectory(math)
add_subdirectory(nvidia)
add_subdirectory(random)
add_subdirectory(robustness)
add_subdirectory(skips)
