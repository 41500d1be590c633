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
    backend/command.cpp
    backend/equations.cpp
    backend/event_state.cpp
    backend/stream.cpp
    backend/timeline.cpp
    backend/watcher.cpp)
target_link_libraries(nadir_backend PUBLIC nadir_os)

add_library(nadir_metric_data STATIC
    tools/metrics/decoder.cpp
    tools/metrics/export_data.cpp
    tools/metrics/raw_data.cpp
    tools/metrics/report_buffer.cpp)
target_link_libraries(nadir_metric_data PUBLIC nadir_backend)

include(modules.cmake)

add_library(nadir_devices STATIC
    ${device_module_sources}
    devices/host/allocator.cpp
    devices/host/backend.cpp
    devices/host/cpu.cpp
    devices/host/description.cpp
    devices/host/executor.cpp
    devices/host/linux/engines.cpp
    devices/host/linux/frequency.cpp
    devices/host/linux/monitor.cpp
    devices/host/linux/power.cpp
    devices/host/linux/temperature.cpp
    devices/host/metrics/code_map.cpp
    devices/host/metrics/counter_definition.cpp
    devices/host/metrics/counter_query.cpp
    devices/host/metrics/counter_source.cpp
    devices/host/metrics/counter_stream.cpp
    devices/host/metrics/ip_sampling.cpp
    devices/host/metrics/roster.cpp
    devices/host/partition.cpp
    devices/host/queue.cpp
    devices/host/thread_pool.cpp
    devices/intel/description.cpp
    devices/intel/gpu/address_map.cpp
    devices/intel/gpu/blitter.cpp
    devices/intel/gpu/buffer.cpp
    devices/intel/gpu/channel.cpp
    devices/intel/gpu/copy_kernels.cpp
    devices/intel/gpu/device.cpp
    devices/intel/gpu/feeder.cpp
    devices/intel/gpu/gpu.cpp
    devices/intel/gpu/host_commands.cpp
    devices/intel/gpu/memory_manager.cpp
    devices/intel/gpu/pipeline.cpp
    devices/intel/gpu/placed_buffer.cpp
    devices/intel/gpu/pool.cpp
    devices/intel/gpu/range_allocator.cpp
    devices/intel/gpu/replays.cpp
    devices/intel/gpu/staging.cpp
    devices/intel/hardware.cpp
    devices/intel/linux/activity.cpp
    devices/intel/linux/backend.cpp
    devices/intel/linux/card.cpp
    devices/intel/linux/clients.cpp
    devices/intel/linux/engines.cpp
    devices/intel/linux/fans.cpp
    devices/intel/linux/firmware.cpp
    devices/intel/linux/frequency.cpp
    devices/intel/linux/gem_connection.cpp
    devices/intel/linux/hwmon.cpp
    devices/intel/linux/i915.cpp
    devices/intel/linux/i915_connection.cpp
    devices/intel/linux/i915_observer.cpp
    devices/intel/linux/memory.cpp
    devices/intel/linux/monitor.cpp
    devices/intel/linux/observers.cpp
    devices/intel/linux/pci.cpp
    devices/intel/linux/performance.cpp
    devices/intel/linux/power.cpp
    devices/intel/linux/ras.cpp
    devices/intel/linux/reading.cpp
    devices/intel/linux/reset.cpp
    devices/intel/linux/scheduler.cpp
    devices/intel/linux/standby.cpp
    devices/intel/linux/telemetry.cpp
    devices/intel/linux/temperature.cpp
    devices/intel/linux/xe.cpp
    devices/intel/linux/xe_connection.cpp
    devices/intel/linux/xe_observer.cpp
    devices/intel/metrics/oa_facts.cpp
    devices/intel/metrics/oa_queries.cpp
    devices/intel/metrics/oa_sets.cpp
    devices/intel/metrics/oa_source.cpp
    devices/intel/metrics/oa_stream.cpp
    devices/intel/metrics/oa_totals.cpp
    devices/intel/metrics/stall_source.cpp
    devices/intel/products.cpp
    devices/intel/telemetry_layouts.cpp
    devices/registry.cpp)
target_link_libraries(nadir_devices PUBLIC nadir_backend nadir_compiler_client nadir_intel_kernels
    PRIVATE drm_headers "${NADIR_PUGIXML}")

# The kernels that copy and fill on Intel GPUs are part of the driver.
set(copy_kernels "${CMAKE_CURRENT_BINARY_DIR}/copy_kernels")
add_custom_command(
    OUTPUT "${copy_kernels}.spv"
    COMMAND "${NADIR_CLANG}" -cl-std=CL1.2 -target spir64 -O2 -Werror -emit-llvm
            -c "${CMAKE_CURRENT_SOURCE_DIR}/devices/intel/gpu/copy_kernels.cl" -o "${copy_kernels}.bc"
    COMMAND "${NADIR_TRANSLATOR}" "${copy_kernels}.bc" -o "${copy_kernels}.spv"
    DEPENDS devices/intel/gpu/copy_kernels.cl
    VERBATIM)
nadir_add_zebin("${copy_kernels}.ar" "${copy_kernels}.spv" 12.55.8,12.60.7,20.1.0)
set_source_files_properties(devices/intel/gpu/copy_kernels.cpp PROPERTIES
    OBJECT_DEPENDS "${copy_kernels}.ar" COMPILE_DEFINITIONS "NADIR_COPY_KERNELS=\"${copy_kernels}.ar\"")

# The generator looks through these for the entry points that they define.
set(implementations
    api/extension_functions.cpp
    ${core_module_sources}
    core/allocations.cpp
    core/append_memory.cpp
    core/append_synchronization.cpp
    core/command_list.cpp
    core/command_queue.cpp
    core/context.cpp
    core/counter_board.cpp
    core/counter_event.cpp
    core/device.cpp
    core/device_properties.cpp
    core/driver.cpp
    core/event.cpp
    core/event_pool.cpp
    core/event_times.cpp
    core/external_memory.cpp
    core/hierarchy.cpp
    core/ipc_handle.cpp
    core/memory.cpp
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
            --output "${generated}" ${implementations}
    COMMAND "${CMAKE_COMMAND}" -E touch "${generated}/stamp"
    DEPENDS api/generate.py api/spec.py api/thunks.py api/table_lengths.txt ${implementations}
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
# nodelete: the loader unloads drivers at exit, while clients and our own threads still use them.
target_link_options(nadir PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map" LINKER:-z,nodelete LINKER:-z,defs)
set_target_properties(nadir PROPERTIES
    OUTPUT_NAME ze_intel_gpu SOVERSION 1 LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")

add_subdirectory(compiler/helper)
