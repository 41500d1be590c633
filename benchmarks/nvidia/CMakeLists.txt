# scripts/benchmark-nvidia builds and runs them.
if(NADIR_NVIDIA_INCLUDE AND NADIR_LIBCUDA)
    add_executable(beside_cuda EXCLUDE_FROM_ALL beside_cuda.cpp)
    target_include_directories(beside_cuda SYSTEM PRIVATE "${NADIR_NVIDIA_INCLUDE}")
    # By name, as the library is a stub whose folder must not be searched at run time.
    cmake_path(GET NADIR_LIBCUDA PARENT_PATH stubs)
    target_link_libraries(beside_cuda PRIVATE zello_common fmt::fmt-header-only "-L${stubs}" cuda)
    add_dependencies(beside_cuda nadir suite_spirv)
endif()

add_executable(beside_smi EXCLUDE_FROM_ALL beside_smi.cpp)
target_link_libraries(beside_smi PRIVATE zello_common fmt::fmt-header-only)
add_dependencies(beside_smi nadir suite_spirv)
