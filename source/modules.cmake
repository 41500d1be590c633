# The sources that build modules and launch their kernels.

add_library(nadir_compiler_client STATIC
    compiler/cache.cpp
    compiler/client.cpp
    compiler/host_image.cpp
    compiler/spirv.cpp)
target_include_directories(nadir_compiler_client SYSTEM PRIVATE "${NADIR_SPIRV_INCLUDE}")
target_link_libraries(nadir_compiler_client PUBLIC nadir_os PRIVATE cereal::cereal)

set(device_module_sources
    devices/host/imports.cpp
    devices/host/kernel_features.cpp
    devices/host/launch.cpp
    devices/host/program.cpp)

set(core_module_sources
    core/append_launch.cpp
    core/group_size.cpp
    core/kernel.cpp
    core/module.cpp)
