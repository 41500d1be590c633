# The sources that build modules and launch their kernels.

target_sources(nadir_backend PRIVATE backend/kernel_text.cpp)

add_library(nadir_compiler_client STATIC
    compiler/cache.cpp
    compiler/client.cpp
    compiler/host_image.cpp
    compiler/native_binary.cpp
    compiler/options.cpp
    compiler/request.cpp
    compiler/spirv.cpp)
target_include_directories(nadir_compiler_client SYSTEM PRIVATE "${NADIR_SPIRV_INCLUDE}")
target_link_libraries(nadir_compiler_client PUBLIC nadir_os PRIVATE cereal::cereal)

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
