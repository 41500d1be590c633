add_library(nadir_base STATIC
    base/error.cpp
    base/handle.cpp
    base/hash.cpp
    base/log.cpp
    base/settings.cpp
    base/text.cpp)
target_include_directories(nadir_base PUBLIC .)
target_include_directories(nadir_base SYSTEM PRIVATE "${NADIR_XXHASH_INCLUDE}")
target_link_libraries(nadir_base PUBLIC level_zero_headers fmt::fmt-header-only)
# It needs the driver's tables, which the compiler and the unit tests do not have.
set_source_files_properties(base/handle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(nadir_backend STATIC
    common/kernels/kernel_text.cpp
    common/memory/pool.cpp
    common/memory/range_allocator.cpp
    common/metrics/equations.cpp
    common/metrics/polled/group.cpp
    common/metrics/polled/query.cpp
    common/metrics/polled/stream.cpp
    common/queue/bundle_cache.cpp
    common/queue/compiled_list.cpp
    common/queue/engine_encoding.cpp
    common/queue/engine_retirement.cpp
    common/queue/engine_thread.cpp
    common/queue/stream.cpp
    common/images/formats.cpp
    common/sync/event_state.cpp
    common/sync/timeline.cpp
    common/sync/watcher.cpp)
target_link_libraries(nadir_backend PUBLIC nadir_os Boost::headers)

add_library(nadir_metric_data STATIC
    tools/metrics/decoder.cpp
    tools/metrics/export_data.cpp
    tools/metrics/raw_data.cpp
    tools/metrics/report_buffer.cpp)
target_link_libraries(nadir_metric_data PUBLIC nadir_backend)

add_library(nadir_devices STATIC
    compiler/image_descriptor.cpp
    devices/host/backend.cpp
    devices/host/cpu.cpp
    devices/host/description.cpp
    devices/host/image.cpp
    devices/host/memory/allocator.cpp
    devices/host/memory/arena.cpp
    devices/host/memory/page_pool.cpp
    devices/host/memory/shadows.cpp
    devices/host/metrics/code_map.cpp
    devices/host/metrics/roster.cpp
    devices/host/partition.cpp
    devices/host/queue/bulk.cpp
    devices/host/queue/executor.cpp
    devices/host/queue/queue.cpp
    devices/host/queue/stand_in.cpp
    devices/host/queue/thread_pool.cpp
    devices/intel/description.cpp
    devices/intel/generation.cpp
    devices/intel/hardware.cpp
    devices/intel/products.cpp
    devices/registry.cpp)
target_link_libraries(nadir_devices PUBLIC nadir_backend)

# The generator looks through these for the entry points that they define.
set(implementations
    api/extension_functions.cpp
    core/allocation_table.cpp
    core/allocations.cpp
    core/append_image.cpp
    core/append_launch.cpp
    core/append_memory.cpp
    core/append_synchronization.cpp
    core/captures.cpp
    core/command_list.cpp
    core/command_queue.cpp
    core/command_resources.cpp
    core/context.cpp
    core/copy_rules.cpp
    core/counter_board.cpp
    core/counter_event.cpp
    core/deferred_frees.cpp
    core/device.cpp
    core/device_properties.cpp
    core/driver.cpp
    core/event.cpp
    core/event_pool.cpp
    core/event_times.cpp
    core/external_memory.cpp
    core/external_semaphore.cpp
    core/fabric.cpp
    core/graph.cpp
    core/graph_builder.cpp
    core/graph_description.cpp
    core/group_size.cpp
    core/hierarchy.cpp
    core/image.cpp
    core/image_rules.cpp
    core/images.cpp
    core/imported_memory.cpp
    core/ipc_handle.cpp
    core/kernel.cpp
    core/kernel_binary.cpp
    core/kernel_state.cpp
    core/memory.cpp
    core/module.cpp
    core/module_linking.cpp
    core/mutable_commands.cpp
    core/platform.cpp
    core/recording.cpp
    core/reservations.cpp
    core/streams.cpp
    core/virtual_memory.cpp
    sysman/absent_domains.cpp
    sysman/device.cpp
    sysman/driver.cpp
    sysman/ecc.cpp
    sysman/engine.cpp
    sysman/events.cpp
    sysman/fan.cpp
    sysman/firmware.cpp
    sysman/frequency.cpp
    sysman/memory.cpp
    sysman/overclock.cpp
    sysman/pci.cpp
    sysman/performance.cpp
    sysman/power.cpp
    sysman/ras.cpp
    sysman/scheduler.cpp
    sysman/standby.cpp
    sysman/temperature.cpp
    sysman/virtual_function.cpp
    tools/metrics/calculation.cpp
    tools/metrics/collector.cpp
    tools/metrics/device_metrics.cpp
    tools/metrics/group.cpp
    tools/metrics/query.cpp
    tools/metrics/source.cpp
    tools/metrics/streamer.cpp)

set(generated "${PROJECT_BINARY_DIR}/generated")
set(thunks ze_thunks.cpp zet_thunks.cpp zes_thunks.cpp zer_thunks.cpp)
list(TRANSFORM thunks PREPEND "${generated}/")
set_source_files_properties(${thunks} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Outputs are rewritten only when they change, so an edit to one implementation does not recompile the rest.
add_custom_command(
    OUTPUT "${generated}/stamp"
    BYPRODUCTS ${thunks} "${generated}/entry_points.h" "${generated}/api-coverage.md"
    COMMAND Python3::Interpreter -B api/generate.py --headers "${NADIR_LEVEL_ZERO_INCLUDE}/level_zero"
            --intel-extensions ../include/nadir/intel_extensions.h --output "${generated}" ${implementations}
    COMMAND "${CMAKE_COMMAND}" -E touch "${generated}/stamp"
    DEPENDS api/generate.py api/spec.py api/thunks.py api/table_lengths.txt ../include/nadir/intel_extensions.h
            ${implementations}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Generating the C boundary"
    VERBATIM)
add_custom_target(nadir_generated DEPENDS "${generated}/stamp")

add_library(nadir SHARED api/boundary.cpp ${thunks} ${implementations})
add_dependencies(nadir nadir_generated)
target_include_directories(nadir PRIVATE "${generated}")
# An entry point whose parameters differ from the generated ones is then a compile error.
target_compile_options(nadir PRIVATE -Wmissing-declarations)
target_link_libraries(nadir PRIVATE nadir_devices nadir_metric_data)

if(WIN32)
    include(windows.cmake)
else()
    include(linux.cmake)
endif()
