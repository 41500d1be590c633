find_path(NADIR_OPENCL_INCLUDE CL/cl_icd.h REQUIRED)

# The fuzz targets link it too.
add_library(nadir_opencl_reflection STATIC reflection.cpp)
target_include_directories(nadir_opencl_reflection SYSTEM PUBLIC "${NADIR_OPENCL_INCLUDE}" PRIVATE "${NADIR_SPIRV_INCLUDE}")
target_link_libraries(nadir_opencl_reflection PUBLIC nadir_compiler_client)

add_library(nadir_opencl MODULE
    absent_features.cpp
    buffer.cpp
    buffer_commands.cpp
    build.cpp
    context.cpp
    copies.cpp
    device.cpp
    device_info.cpp
    errors.cpp
    event.cpp
    features.cpp
    icd.cpp
    image.cpp
    image_commands.cpp
    image_formats.cpp
    kernel.cpp
    kernel_info.cpp
    launch.cpp
    level_zero.cpp
    mapping.cpp
    memory.cpp
    notifier.cpp
    platform.cpp
    pointers.cpp
    program.cpp
    queue.cpp
    sampler.cpp
    scheduler.cpp)
target_link_libraries(nadir_opencl PRIVATE nadir_opencl_reflection Boost::headers)
# nodelete: a thread for callbacks may outlast the loader.
target_link_options(nadir_opencl PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete,--as-needed,--gc-sections
    $<$<NOT:$<BOOL:${NADIR_SANITIZER}>>:LINKER:-z,defs>)
set_target_properties(nadir_opencl PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${NADIR_TOOLS}")
add_dependencies(nadir_opencl nadir)

# It finds the driver beside itself.
file(MAKE_DIRECTORY "${NADIR_TOOLS}")
file(CREATE_LINK ../libze_intel_gpu.so.1 "${NADIR_TOOLS}/libze_intel_gpu.so.1" SYMBOLIC)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/etc/OpenCL/vendors/nadir.icd" CONTENT "$<TARGET_FILE:nadir_opencl>\n")
