# The sources that build modules and launch their kernels.

target_sources(nadir_backend PRIVATE backend/kernel_text.cpp)

add_library(nadir_compiler_client STATIC
    compiler/cache.cpp
    compiler/client.cpp
    compiler/host_image.cpp
    compiler/native_binary.cpp
    compiler/ocloc.cpp
    compiler/ocloc_options.cpp
    compiler/options.cpp
    compiler/request.cpp
    compiler/spirv.cpp)
target_include_directories(nadir_compiler_client SYSTEM PRIVATE "${NADIR_SPIRV_INCLUDE}")
target_link_libraries(nadir_compiler_client PUBLIC nadir_os PRIVATE cereal::cereal)
target_compile_definitions(nadir_compiler_client PRIVATE "NADIR_OCLOC_OPTIONS=\"${NADIR_OCLOC_OPTIONS}\"")

add_library(nadir_intel_kernels STATIC
    devices/intel/kernels/commands.cpp
    devices/intel/kernels/dispatcher.cpp
    devices/intel/kernels/elf.cpp
    devices/intel/kernels/facts.cpp
    devices/intel/kernels/features.cpp
    devices/intel/kernels/image.cpp
    devices/intel/kernels/linked_program.cpp
    devices/intel/kernels/output.cpp
    devices/intel/kernels/payload.cpp
    devices/intel/kernels/program.cpp
    devices/intel/kernels/walker.cpp
    devices/intel/kernels/yaml.cpp
    devices/intel/kernels/ze_info.cpp
    devices/intel/kernels/zebin.cpp)
target_link_libraries(nadir_intel_kernels PUBLIC nadir_backend nadir_compiler_client PRIVATE "${NADIR_LIBYAML}")

set(device_module_sources
    devices/host/imports.cpp
    devices/host/kernel_features.cpp
    devices/host/launch.cpp
    devices/host/launch_services.cpp
    devices/host/program.cpp)

set(core_module_sources
    core/append_launch.cpp
    core/group_size.cpp
    core/kernel.cpp
    core/module.cpp
    core/module_linking.cpp)
