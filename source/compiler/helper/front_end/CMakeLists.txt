# clang is a shared library here, as it is only started for OpenCL C and the translator needs LLVM's anyway.
add_executable(nadir_front_end clang.cpp main.cpp)
target_include_directories(nadir_front_end SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} "${NADIR_CLANG_INCLUDE}")
target_compile_options(nadir_front_end PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(nadir_front_end PRIVATE nadir_compiler_client "${NADIR_LIBCLANG}" LLVM)
# The tarball has the libraries in that folder. The old kind of path also serves those that they need.
target_link_options(nadir_front_end PRIVATE LINKER:--disable-new-dtags,--gc-sections,-s)
set_target_properties(nadir_front_end PROPERTIES OUTPUT_NAME nadir-opencl-c RUNTIME_OUTPUT_DIRECTORY "${NADIR_TOOLS}"
    INSTALL_RPATH "$ORIGIN/translator/lib" UNITY_BUILD OFF)

set(base_header "${NADIR_CLANG_HEADERS}/opencl-c-base.h")
set(device_header "${CMAKE_CURRENT_SOURCE_DIR}/device.cl")
set_source_files_properties(main.cpp PROPERTIES OBJECT_DEPENDS "${base_header};${device_header}"
    COMPILE_DEFINITIONS "NADIR_BASE_HEADER=\"${base_header}\";NADIR_DEVICE_HEADER=\"${device_header}\"")
add_dependencies(nadir nadir_front_end)
