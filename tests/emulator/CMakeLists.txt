add_executable(nadir-emulate
    drivers/client.cpp
    drivers/i915.cpp
    drivers/i915_queries.cpp
    drivers/netlink.cpp
    drivers/pmu.cpp
    drivers/ras.cpp
    drivers/sync_objects.cpp
    drivers/xe.cpp
    drivers/xe_queries.cpp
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
    system/supervisor.cpp
    system/tree.cpp)
target_include_directories(nadir-emulate PRIVATE . "${PROJECT_SOURCE_DIR}")
target_link_libraries(nadir-emulate PRIVATE drm_headers fmt::fmt)

# For programs that script the machine: #include "emulator/control.h".
add_library(emulator_control INTERFACE)
target_include_directories(emulator_control INTERFACE ..)
add_dependencies(emulator_control nadir-emulate)
