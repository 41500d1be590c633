add_library(suite_workloads OBJECT workloads.cpp)
target_link_libraries(suite_workloads PUBLIC fmt::fmt-header-only)
add_library(suite_level_zero OBJECT level_zero_runtime.cpp)
target_link_libraries(suite_level_zero PUBLIC zello_common)

add_executable(nadir_suite main.cpp)
target_link_libraries(nadir_suite PRIVATE suite_workloads suite_level_zero)
add_dependencies(nadir_suite nadir)
nadir_add_spirv(nadir_suite suite suite.cl)

nadir_add_test(Suite.vectorized COMMAND nadir_suite --check)
nadir_add_test(Suite.vectorized_baseline COMMAND nadir_suite --check ENVIRONMENT NADIR_HOST_ISA=set:baseline)
nadir_add_test(Suite.vectorized_avx2 COMMAND nadir_suite --check ENVIRONMENT NADIR_HOST_ISA=set:avx2)
nadir_add_test(Suite.one_lane COMMAND nadir_suite --check ENVIRONMENT NADIR_BUILD_FLAGS=set:-nadir-one-lane)

# For the peers. scripts/benchmark installs what it needs, and builds it.
add_executable(opencl_suite EXCLUDE_FROM_ALL main.cpp opencl_runtime.cpp)
target_compile_definitions(opencl_suite PRIVATE "SUITE_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/suite.cl\"")
target_link_libraries(opencl_suite PRIVATE suite_workloads OpenCL)

add_library(image_workloads OBJECT image_workloads.cpp)
target_link_libraries(image_workloads PUBLIC fmt::fmt-header-only)
add_executable(nadir_image_suite main.cpp)
target_link_libraries(nadir_image_suite PRIVATE image_workloads suite_level_zero)
add_dependencies(nadir_image_suite nadir)
nadir_add_spirv(nadir_image_suite image_suite image_suite.cl)

nadir_add_test(ImageSuite.vectorized COMMAND nadir_image_suite --small)
nadir_add_test(ImageSuite.vectorized_baseline COMMAND nadir_image_suite --small ENVIRONMENT NADIR_HOST_ISA=set:baseline)
nadir_add_test(ImageSuite.vectorized_avx2 COMMAND nadir_image_suite --small ENVIRONMENT NADIR_HOST_ISA=set:avx2)
nadir_add_test(ImageSuite.one_lane COMMAND nadir_image_suite --small ENVIRONMENT NADIR_BUILD_FLAGS=set:-nadir-one-lane)

add_executable(opencl_image_suite EXCLUDE_FROM_ALL main.cpp opencl_runtime.cpp)
target_compile_definitions(opencl_image_suite PRIVATE "SUITE_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/image_suite.cl\"")
target_link_libraries(opencl_image_suite PRIVATE image_workloads OpenCL)

add_executable(nadir_costs EXCLUDE_FROM_ALL costs.cpp machine_limits.cpp)
set_source_files_properties(machine_limits.cpp PROPERTIES
    COMPILE_OPTIONS "-march=native;-ffp-contract=fast;-Wno-psabi;-Wno-ignored-attributes")
target_link_libraries(nadir_costs PRIVATE zello_common fmt::fmt-header-only)
add_dependencies(nadir_costs nadir suite_spirv)
nadir_add_spirv(nadir_costs many many.cl)
nadir_add_spirv(nadir_costs many_tenfold many.cl -DTENFOLD)

add_executable(nadir_lists EXCLUDE_FROM_ALL lists.cpp)
target_link_libraries(nadir_lists PRIVATE zello_common fmt::fmt-header-only)
add_dependencies(nadir_lists nadir samples_spirv)

add_subdirectory(metrics)
add_subdirectory(nvidia)
add_subdirectory(submission)
add_subdirectory(sysman)
