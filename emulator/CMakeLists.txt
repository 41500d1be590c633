add_executable(nadir-emulate
    drivers/buffer_object.cpp
    drivers/client.cpp
    drivers/i915.cpp
    drivers/i915_context.cpp
    drivers/i915_execute.cpp
    drivers/i915_perf.cpp
    drivers/i915_queries.cpp
    drivers/netlink.cpp
    drivers/oa_counters.cpp
    drivers/oa_stream.cpp
    drivers/observation.cpp
    drivers/pmu.cpp
    drivers/prelim.cpp
    drivers/prelim_bind.cpp
    drivers/prelim_queries.cpp
    drivers/queue.cpp
    drivers/ras.cpp
    drivers/shared_files.cpp
    drivers/stall_stream.cpp
    drivers/stream.cpp
    drivers/sync_object.cpp
    drivers/xe.cpp
    drivers/xe_bind.cpp
    drivers/xe_execute.cpp
    drivers/xe_observation.cpp
    drivers/xe_queries.cpp
    engines/address_space.cpp
    engines/blitter.cpp
    engines/command_streamer.cpp
    engines/compute.cpp
    engines/memory_interface.cpp
    engines/registers.cpp
    machine/attributes.cpp
    machine/built_in.cpp
    machine/capture.cpp
    machine/card.cpp
    machine/gpu.cpp
    machine/machine.cpp
    machine/pci.cpp
    machine/script.cpp
    machine/settings.cpp
    machine/telemetry.cpp
    main.cpp
    system/caller.cpp
    system/descriptor_calls.cpp
    system/open_file.cpp
    system/path_calls.cpp
    system/redirect.cpp
    system/shared_memory.cpp
    system/supervisor.cpp
    system/tree.cpp)
target_include_directories(nadir-emulate PRIVATE . "${PROJECT_SOURCE_DIR}")
add_subdirectory(eu)
target_link_libraries(nadir-emulate PRIVATE drm_headers emulator_eu fmt::fmt)

# For programs that script the machine: #include "emulator/control.h".
add_library(emulator_control INTERFACE)
target_include_directories(emulator_control INTERFACE ..)
add_dependencies(emulator_control nadir-emulate)

find_package(GTest REQUIRED CONFIG)
find_library(NADIR_UDEV_LIBRARY udev REQUIRED)
set(test_sources tests/i915_test.cpp tests/machine_test.cpp tests/prelim_test.cpp tests/xe_test.cpp)
add_executable(emulator_tests ${test_sources})
target_include_directories(emulator_tests PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(emulator_tests PRIVATE test_support emulator_control drm_headers "${NADIR_UDEV_LIBRARY}")

# Tests change their machine, so each gets its own. The start of a suite's name says which.
set(machine_of_B580 b580)
set(machine_of_A380 a380-i915)
set(machine_of_Max1550 max1550x2)
set(machine_of_Prelim max1550x2-i915)
foreach(source IN LISTS test_sources)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} tests REGEX "^TEST")
    foreach(test IN LISTS tests)
        string(REGEX MATCH "\\(((B580|A380|Max1550|Prelim)[A-Za-z]*), ([A-Za-z0-9]+)\\)" name "${test}")
        set(name "${CMAKE_MATCH_1}.${CMAKE_MATCH_3}")
        add_test(NAME Emulator.${name}
            COMMAND nadir-emulate --machine ${machine_of_${CMAKE_MATCH_2}} --user root --
                    $<TARGET_FILE:emulator_tests> --gtest_filter=${name})
    endforeach()
endforeach()
add_test(NAME Emulator.Command
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/tests/command_test.py" $<TARGET_FILE:nadir-emulate>)
