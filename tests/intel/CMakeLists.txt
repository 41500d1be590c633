add_executable(intel_tests
    capture_test.cpp
    discovery_test.cpp
    emulated_test.cpp
    failure_test.cpp
    hierarchy_test.cpp
    integrated_test.cpp
    metric_test.cpp
    prelim_test.cpp
    priority_test.cpp
    rule_test.cpp
    semaphore_test.cpp
    sensor_test.cpp
    setter_test.cpp
    undrained_test.cpp
    usage_test.cpp
    wait_test.cpp
    work_test.cpp
    xe_lp_test.cpp)
nadir_add_spirv(intel_tests rules kernels/rules.cl)
nadir_add_spirv(intel_tests xe_lp kernels/xe_lp.cl)
# As a user of ocloc would make it, without the driver's options.
set(stateful_zebin "${CMAKE_CURRENT_BINARY_DIR}/xe_lp.zebin")
add_custom_command(
    OUTPUT "${stateful_zebin}"
    COMMAND "${NADIR_OCLOC}" compile -qq -spirv_input -file "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/xe_lp.spv"
            -device tgllp -o "${stateful_zebin}"
    DEPENDS xe_lp_spirv "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/xe_lp.spv" "${NADIR_OCLOC}"
    VERBATIM)
target_sources(intel_tests PRIVATE "${stateful_zebin}")
target_compile_definitions(intel_tests PRIVATE "STATEFUL_ZEBIN=\"${stateful_zebin}\"")
nadir_add_spirv(intel_tests counts kernels/counts.cl)
target_include_directories(intel_tests PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(intel_tests PRIVATE test_support zello_common emulator_control drm_headers)
target_compile_definitions(intel_tests PRIVATE
    "EMULATOR=\"$<TARGET_FILE:nadir-emulate>\"" "CAPTURES=\"${PROJECT_SOURCE_DIR}/../shared/data/sysfs\""
    "METRIC_SETS=\"${NADIR_METRIC_SETS}\"" "OWN_METRIC_SETS=\"${CMAKE_CURRENT_SOURCE_DIR}/fixtures/metrics\"")
add_dependencies(intel_tests nadir nadir-emulate basic_spirv busy_spirv)

list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(intel_tests TEST_PREFIX Intel. PROPERTIES ENVIRONMENT_MODIFICATION "${find_driver}"
    ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

include(Images.cmake)
include(Matrices.cmake)
include(Programs.cmake)

# What runs on any device, as far as it is quick. scripts/check-gpu --machine runs all of it.
set(quick_tests Api.* Memory.* Free.* Copy.Moves* Queue.* Event.* Ipc.* SharedSlab.* VirtualMemory* CounterEvent.* ImmediateList.* Kernel.*
    ImportEnding.* ImportedMemory.* IntelExtensions.* Limits.* Security.* Sysman.* LongLife.Waits* Process.Forks*)
list(JOIN quick_tests ":" quick_tests)
foreach(machine b580 a380-i915 max1550x2)
    set(emulate nadir-emulate --machine ${machine} --)
    set(on_gpu ENVIRONMENT NADIR_BACKENDS=set:intel)
    foreach(sample IN LISTS NADIR_SAMPLES)
        nadir_add_test(Intel.${sample}.${machine} COMMAND ${emulate} $<TARGET_FILE:${sample}> -v ${on_gpu})
    endforeach()
    nadir_add_test(Intel.Suite.${machine} COMMAND ${emulate} $<TARGET_FILE:nadir_suite> --small ${on_gpu})
    nadir_add_test(Intel.Blackbox.${machine}
                   COMMAND ${emulate} $<TARGET_FILE:blackbox_tests> --gtest_filter=${quick_tests} ${on_gpu})
    foreach(suites BareHandle Mpich OneCcl OneDnn DestroyedList FreedMemory Graph Mutable QueueWaits SharedKernel)
        nadir_add_test(Intel.${suites}.${machine}
                       COMMAND ${emulate} $<TARGET_FILE:blackbox_tests> --gtest_filter=${suites}* ${on_gpu})
    endforeach()
endforeach()

# The other machines share most of their code with those, and get a smaller part.
foreach(machine a380-xe mtl-i915 mtl-xe arl-i915 lnl ptl)
    set(emulate nadir-emulate --machine ${machine} --)
    nadir_add_test(Intel.zello_world.${machine} COMMAND ${emulate} $<TARGET_FILE:zello_world> ${on_gpu})
    if(machine MATCHES "mtl-i915|lnl|ptl")
        nadir_add_test(Intel.Suite.${machine} COMMAND ${emulate} $<TARGET_FILE:nadir_suite> --small ${on_gpu})
        nadir_add_test(Intel.Blackbox.${machine} COMMAND ${emulate} $<TARGET_FILE:blackbox_tests>
                       --gtest_filter=Copy.Moves*:Event.*:Ipc.*:ImportedMemory.*:Kernel.*:Sysman.* ${on_gpu})
        nadir_add_test(Intel.Threads.${machine} COMMAND ${emulate} $<TARGET_FILE:intel_program_tests>
                       --gtest_filter=Threads.Spill*:Threads.Give* ${on_gpu})
    endif()
endforeach()

# Intel's own i915 has a connection of its own.
foreach(machine max1550x2-i915 flex170-i915)
    set(emulate nadir-emulate --machine ${machine} --)
    nadir_add_test(Intel.Suite.${machine} COMMAND ${emulate} $<TARGET_FILE:nadir_suite> --small ${on_gpu})
    nadir_add_test(Intel.Blackbox.${machine} COMMAND ${emulate} $<TARGET_FILE:blackbox_tests>
                   --gtest_filter=Copy.Moves*:Event.*:Ipc.*:ImportedMemory.*:Sysman.*:VirtualMemory.Is*:VirtualMemory.Shows*
                   ${on_gpu})
endforeach()

# Xe-LP has one size of register file, so tests/intel/xe_lp_test.cpp checks its scratch memory.
foreach(machine tgl-i915 tgl-xe dg1-i915)
    set(emulate nadir-emulate --machine ${machine} --)
    nadir_add_test(Intel.zello_world.${machine} COMMAND ${emulate} $<TARGET_FILE:zello_world> ${on_gpu})
endforeach()
set(emulate nadir-emulate --machine tgl-i915 --)
nadir_add_test(Intel.Suite.tgl-i915 COMMAND ${emulate} $<TARGET_FILE:nadir_suite> --small ${on_gpu})
nadir_add_test(Intel.Blackbox.tgl-i915 COMMAND ${emulate} $<TARGET_FILE:blackbox_tests>
               --gtest_filter=Atomics.*:Copy.Moves*:Event.*:ImportedMemory.*:Kernel.*:Sysman.* ${on_gpu})
nadir_add_test(Intel.Threads.tgl-i915 COMMAND ${emulate} $<TARGET_FILE:intel_program_tests>
               --gtest_filter=Threads.Give* ${on_gpu})

function(add_metrics_test name machine program)
    nadir_add_test(Intel.${name}.${machine}
                   COMMAND nadir-emulate --machine ${machine} --user root -- $<TARGET_FILE:${program}> ${ARGN}
                   ENVIRONMENT NADIR_BACKENDS=set:intel "NADIR_METRICS_DIR=set:${NADIR_METRIC_SETS}")
endfunction()
foreach(machine b580 a380-i915)
    add_metrics_test(zello_metrics ${machine} zello_metrics -v)
    set_tests_properties(Intel.zello_metrics.${machine} PROPERTIES SKIP_REGULAR_EXPRESSION "no OA metric sets")
    add_metrics_test(Metrics ${machine} blackbox_tests --gtest_filter=Metrics.*)
endforeach()
foreach(machine b580 max1550x2 max1550x2-i915)
    add_metrics_test(zello_ip_sampling ${machine} zello_ip_sampling -v)
    add_metrics_test(IpSampling ${machine} blackbox_tests --gtest_filter=IpSampling.*)
endforeach()
