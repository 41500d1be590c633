# scripts/benchmark builds these, and sycl_features.cpp with DPC++.
add_executable(nadir_features EXCLUDE_FROM_ALL level_zero.cpp)
target_link_libraries(nadir_features PRIVATE zello_common)
add_dependencies(nadir_features nadir)
nadir_add_spirv(nadir_features increment increment.cl)

add_executable(opencl_features EXCLUDE_FROM_ALL opencl.cpp)
target_compile_definitions(opencl_features PRIVATE "KERNEL_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/increment.cl\"")
target_link_libraries(opencl_features PRIVATE OpenCL)
