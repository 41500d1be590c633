# The programs of the Windows build. They run under Wine, which has emulated GPUs behind its gdi32.dll.

find_file(NADIR_WINE_GDI gdi32.dll PATHS /usr/lib/x86_64-linux-gnu/wine/x86_64-windows REQUIRED)
find_path(NADIR_GOOGLETEST googlemock/src/gmock-all.cc PATHS /usr/src/googletest REQUIRED)

set(wine "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nadir-wine")
configure_file(wine.in "${wine}" @ONLY)
add_test(NAME Wine.Start COMMAND "${wine}" --start)
add_test(NAME Wine.Stop COMMAND "${wine}" --stop)
set_tests_properties(Wine.Start PROPERTIES FIXTURES_SETUP wine)
set_tests_properties(Wine.Stop PROPERTIES FIXTURES_CLEANUP wine)

function(add_wine_test name backends program)
    add_test(NAME ${name} COMMAND "${wine}" $<TARGET_FILE:${program}> ${ARGN})
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED wine ENVIRONMENT "NADIR_BACKENDS=${backends}"
        FAIL_REGULAR_EXPRESSION "emulated KMD: ;Running 0 tests")
endfunction()

# Neither stand-in lies beside the programs, so on Windows those find the real ones.
add_custom_command(
    OUTPUT gdi32.def
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/kmd/exports.py" gdi32.def "${CMAKE_OBJDUMP}"
            "${NADIR_WINE_GDI}" "${CMAKE_CURRENT_SOURCE_DIR}/kmd/entry_points.cpp"
    DEPENDS kmd/exports.py kmd/entry_points.cpp "${NADIR_WINE_GDI}"
    VERBATIM)
add_library(emulated_kmd SHARED kmd/entry_points.cpp kmd/escape.cpp kmd/machine.cpp gdi32.def)
target_compile_options(emulated_kmd PRIVATE -O1 -fno-strict-aliasing)

add_custom_command(
    OUTPUT "${PROJECT_BINARY_DIR}/generated/loader.cpp"
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/loader.py"
            "${PROJECT_BINARY_DIR}/generated/loader.cpp" "${NADIR_LEVEL_ZERO_INCLUDE}/level_zero"
    DEPENDS loader.py "${PROJECT_SOURCE_DIR}/source/api/spec.py"
    VERBATIM)
add_library(ze_loader SHARED "${PROJECT_BINARY_DIR}/generated/loader.cpp")
target_link_libraries(ze_loader PUBLIC level_zero_headers)
target_include_directories(ze_loader INTERFACE "${PROJECT_SOURCE_DIR}/samples")
target_compile_options(ze_loader PRIVATE -O0)
set_source_files_properties("${PROJECT_BINARY_DIR}/generated/loader.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(emulated_kmd PROPERTIES OUTPUT_NAME gdi32 ARCHIVE_OUTPUT_NAME emulated_kmd)
set_target_properties(emulated_kmd ze_loader PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

foreach(sample zello_copy zello_sysman)
    add_executable(${sample} "${PROJECT_SOURCE_DIR}/samples/${sample}.cpp")
    target_link_libraries(${sample} PRIVATE ze_loader)
    add_dependencies(${sample} nadir emulated_kmd)
    add_wine_test(Sample.${sample} "" ${sample} -v)
    add_wine_test(Sample.${sample}_synchronous "" ${sample} -s)
endforeach()

add_library(googletest STATIC "${NADIR_GOOGLETEST}/googletest/src/gtest-all.cc"
    "${NADIR_GOOGLETEST}/googlemock/src/gmock-all.cc" "${NADIR_GOOGLETEST}/googlemock/src/gmock_main.cc")
foreach(part googletest googlemock)
    target_include_directories(googletest SYSTEM
        PUBLIC "${NADIR_GOOGLETEST}/${part}/include" PRIVATE "${NADIR_GOOGLETEST}/${part}")
endforeach()
target_compile_options(googletest PRIVATE -w PUBLIC -O0 -Wa,-mbig-obj)
set_target_properties(googletest PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# The same files as on Linux. A test that needs a kernel is skipped.
set(portable api counter_event destroyed_list event graph_capture graph_event graph_refusal memory mutable_event queue
    sysman virtual_memory)
list(TRANSFORM portable REPLACE ".+" "../blackbox/\\0_test.cpp")
add_executable(blackbox_tests ${portable})
target_link_libraries(blackbox_tests PRIVATE googletest ze_loader)
set_target_properties(blackbox_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
include(../blackbox/Implemented.cmake)
nadir_list_implemented(blackbox_tests)
add_wine_test(Blackbox.host host blackbox_tests)
add_wine_test(Blackbox.intel intel blackbox_tests --gtest_filter=Sysman.*)

set(test_sources discovery_test.cpp failure_test.cpp host_test.cpp sensor_test.cpp setter_test.cpp)
add_executable(windows_tests ${test_sources})
target_include_directories(windows_tests PRIVATE ..)
target_link_libraries(windows_tests PRIVATE googletest ze_loader)
# Tests change their machine, so each gets a process.
foreach(source IN LISTS test_sources)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} tests REGEX "^TEST")
    foreach(test IN LISTS tests)
        string(REGEX REPLACE ".*\\(([A-Za-z]+), ([A-Za-z0-9]+)\\).*" "\\1.\\2" name "${test}")
        add_wine_test(${name} "" windows_tests --gtest_filter=${name})
    endforeach()
endforeach()
