# What the driver has only on Linux: kernels, metrics, and work on Intel GPUs.

# What the driver and its compiler must agree on: the compiler, and the structures that it fills in.
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS compiler/*.h compiler/*.cpp compiler/*.cl
    backend/kernel_info.h backend/launch.h backend/program.h common/kernels/*.h)
set(greeting "${CMAKE_CURRENT_BINARY_DIR}/greeting.cpp")
add_custom_command(
    OUTPUT "${greeting}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${greeting}" -P "${PROJECT_SOURCE_DIR}/cmake/WriteGreeting.cmake"
            -- ${compiler_sources}
    DEPENDS ${compiler_sources} "${PROJECT_SOURCE_DIR}/cmake/WriteGreeting.cmake"
    VERBATIM)
set_source_files_properties("${greeting}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(nadir_compiler_client STATIC
    "${greeting}"
    compiler/build_flags.cpp
    compiler/built_program.cpp
    compiler/cache.cpp
    compiler/client.cpp
    compiler/elf.cpp
    compiler/host_image.cpp
    compiler/igc/arguments.cpp
    compiler/igc/exports.cpp
    compiler/igc/instructions.cpp
    compiler/igc/loop_check.cpp
    compiler/igc/parameters.cpp
    compiler/igc/rounds.cpp
    compiler/native_binary.cpp
    compiler/ocloc.cpp
    compiler/ocloc_options.cpp
    compiler/options.cpp
    compiler/ptx_module.cpp
    compiler/request.cpp
    compiler/source.cpp
    compiler/spirv.cpp
    compiler/spirv_words.cpp
    compiler/stored_modules.cpp
    compiler/system_routine.cpp)
target_include_directories(nadir_compiler_client SYSTEM PRIVATE "${NADIR_SPIRV_INCLUDE}")
target_link_libraries(nadir_compiler_client PUBLIC nadir_os PRIVATE cereal::cereal)
target_compile_definitions(nadir_compiler_client PRIVATE "NADIR_OCLOC_OPTIONS=\"${NADIR_OCLOC_OPTIONS}\"")

add_library(nadir_intel_kernels STATIC
    devices/intel/kernels/debug_elf.cpp
    devices/intel/kernels/dispatcher.cpp
    devices/intel/kernels/facts.cpp
    devices/intel/kernels/features.cpp
    devices/intel/kernels/image.cpp
    devices/intel/kernels/indirect_counts.cpp
    devices/intel/kernels/linked_program.cpp
    devices/intel/kernels/output.cpp
    devices/intel/kernels/payload.cpp
    devices/intel/kernels/program.cpp
    devices/intel/kernels/texture.cpp
    devices/intel/kernels/walker.cpp
    devices/intel/kernels/wide_moves.cpp
    devices/intel/kernels/yaml.cpp
    devices/intel/kernels/ze_info.cpp
    devices/intel/kernels/zebin.cpp)
target_link_libraries(nadir_intel_kernels PUBLIC nadir_backend nadir_compiler_client PRIVATE "${NADIR_LIBYAML}")

add_library(nadir_nvidia STATIC
    devices/nvidia/backend.cpp
    devices/nvidia/cuda.cpp
    devices/nvidia/description.cpp
    devices/nvidia/discovery.cpp
    devices/nvidia/gpu.cpp
    devices/nvidia/images/array.cpp
    devices/nvidia/images/copies.cpp
    devices/nvidia/images/image.cpp
    devices/nvidia/kernels/program.cpp
    devices/nvidia/memory/device_memory.cpp
    devices/nvidia/memory/heaps.cpp
    devices/nvidia/memory/imported_pages.cpp
    devices/nvidia/memory/janitor.cpp
    devices/nvidia/memory/linux/physical_pages.cpp
    devices/nvidia/memory/manager.cpp
    devices/nvidia/memory/mappings.cpp
    devices/nvidia/memory/pinned_memory.cpp
    devices/nvidia/memory/ticket.cpp
    devices/nvidia/metrics/gpm.cpp
    devices/nvidia/metrics/pc_sampling.cpp
    devices/nvidia/queue/command_stream.cpp
    devices/nvidia/queue/graph.cpp
    devices/nvidia/queue/kernel_output.cpp
    devices/nvidia/queue/queue.cpp
    devices/nvidia/sysman/errors.cpp
    devices/nvidia/sysman/frequency.cpp
    devices/nvidia/sysman/monitor.cpp
    devices/nvidia/sysman/power.cpp
    devices/nvidia/visible_devices.cpp)
target_link_libraries(nadir_nvidia PUBLIC nadir_backend nadir_compiler_client)

target_sources(nadir_devices PRIVATE
    devices/host/kernels/debug_elf.cpp
    devices/host/kernels/deferred_adds.cpp
    devices/host/kernels/imports.cpp
    devices/host/kernels/kernel_features.cpp
    devices/host/kernels/kernel_forms.cpp
    devices/host/kernels/launch.cpp
    devices/host/kernels/launch_services.cpp
    devices/host/kernels/loaded_image.cpp
    devices/host/kernels/program.cpp
    devices/host/kernels/tuner.cpp
    devices/host/linux/system.cpp
    devices/host/metrics/counter_definition.cpp
    devices/host/metrics/counter_source.cpp
    devices/host/metrics/ip_sampling.cpp
    devices/host/sysman/linux/engines.cpp
    devices/host/sysman/linux/frequency.cpp
    devices/host/sysman/linux/monitor.cpp
    devices/host/sysman/linux/power.cpp
    devices/host/sysman/linux/temperature.cpp
    devices/intel/abilities.cpp
    devices/intel/device.cpp
    devices/intel/gpu.cpp
    devices/intel/linux/backend.cpp
    devices/intel/linux/card.cpp
    devices/intel/linux/gem_connection.cpp
    devices/intel/linux/i915.cpp
    devices/intel/linux/i915_connection.cpp
    devices/intel/linux/pci.cpp
    devices/intel/linux/prelim.cpp
    devices/intel/linux/prelim_connection.cpp
    devices/intel/linux/reading.cpp
    devices/intel/linux/sync_object.cpp
    devices/intel/linux/xe.cpp
    devices/intel/linux/xe_connection.cpp
    devices/intel/memory/address_map.cpp
    devices/intel/memory/buffer.cpp
    devices/intel/memory/memory_manager.cpp
    devices/intel/memory/placed_buffer.cpp
    devices/intel/metrics/linux/i915_observer.cpp
    devices/intel/metrics/linux/observers.cpp
    devices/intel/metrics/linux/prelim_observer.cpp
    devices/intel/metrics/linux/xe_observer.cpp
    devices/intel/metrics/oa_facts.cpp
    devices/intel/metrics/oa_queries.cpp
    devices/intel/metrics/oa_sets.cpp
    devices/intel/metrics/oa_source.cpp
    devices/intel/metrics/oa_stream.cpp
    devices/intel/metrics/oa_totals.cpp
    devices/intel/metrics/stall_source.cpp
    devices/intel/queue/blitter.cpp
    devices/intel/queue/channel.cpp
    devices/intel/queue/copy_kernels.cpp
    devices/intel/queue/bundle.cpp
    devices/intel/queue/channel_group.cpp
    devices/intel/queue/encoder.cpp
    devices/intel/queue/launch_times.cpp
    devices/intel/queue/event_times.cpp
    devices/intel/queue/queue.cpp
    devices/intel/queue/staging.cpp
    devices/intel/queue/thread_preemption.cpp
    devices/intel/sysman/linux/activity.cpp
    devices/intel/sysman/linux/clients.cpp
    devices/intel/sysman/linux/engines.cpp
    devices/intel/sysman/linux/fans.cpp
    devices/intel/sysman/linux/firmware.cpp
    devices/intel/sysman/linux/frequency.cpp
    devices/intel/sysman/linux/hwmon.cpp
    devices/intel/sysman/linux/memory.cpp
    devices/intel/sysman/linux/monitor.cpp
    devices/intel/sysman/linux/performance.cpp
    devices/intel/sysman/linux/power.cpp
    devices/intel/sysman/linux/ras.cpp
    devices/intel/sysman/linux/reset.cpp
    devices/intel/sysman/linux/scheduler.cpp
    devices/intel/sysman/linux/standby.cpp
    devices/intel/sysman/linux/telemetry.cpp
    devices/intel/sysman/linux/temperature.cpp
    devices/intel/sysman/telemetry_layouts.cpp)
target_link_libraries(nadir_devices PUBLIC nadir_compiler_client nadir_intel_kernels nadir_nvidia
    PRIVATE drm_headers "${NADIR_PUGIXML}")

# The kernels that copy and fill on Intel GPUs are part of the driver.
set(copy_kernels "${CMAKE_CURRENT_BINARY_DIR}/copy_kernels")
add_custom_command(
    OUTPUT "${copy_kernels}.spv"
    COMMAND "${NADIR_CLANG}" -cl-std=CL1.2 -target spir64 -O2 -Werror -emit-llvm
            -c "${CMAKE_CURRENT_SOURCE_DIR}/devices/intel/queue/copy_kernels.cl" -o "${copy_kernels}.bc"
    COMMAND "${NADIR_TRANSLATOR}" "${copy_kernels}.bc" -o "${copy_kernels}.spv"
    DEPENDS devices/intel/queue/copy_kernels.cl
    VERBATIM)
nadir_add_zebin("${copy_kernels}.ar" "${copy_kernels}.spv"
    12.0.0,12.1.0,12.2.0,12.3.0,12.4.0,12.10.0,12.55.8,12.60.7,12.70.4,12.74.4,20.1.0,30.0.4)
set_source_files_properties(devices/intel/queue/copy_kernels.cpp PROPERTIES
    OBJECT_DEPENDS "${copy_kernels}.ar" COMPILE_DEFINITIONS "NADIR_COPY_KERNELS=\"${copy_kernels}.ar\"")

# nodelete: the loader unloads drivers at exit, while clients and our own threads still use them.
target_link_options(nadir PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map" LINKER:-z,nodelete
    $<$<NOT:$<BOOL:${NADIR_SANITIZER}>>:LINKER:-z,defs>)
set_target_properties(nadir PROPERTIES
    OUTPUT_NAME ze_intel_gpu SOVERSION 1 LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")

add_subdirectory(compiler/system_routine)
add_subdirectory(opencl)
if(NOT NADIR_SANITIZER)
    add_subdirectory(compiler/helper)
    add_subdirectory(profiler)
    add_subdirectory(cli)
endif()
