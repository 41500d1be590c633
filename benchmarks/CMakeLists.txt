add_library(suite_level_zero OBJECT level_zero_runtime.cpp)
target_link_libraries(suite_level_zero PUBLIC zello_common)

# nadir_NAME runs the kernels of SOURCE through Level Zero. opencl_NAME runs them on any OpenCL platform;
# scripts/benchmark installs the peers, and builds it. Further arguments are the workloads' sources.
function(nadir_add_suite name test check source options)
    add_library(${name}_workloads OBJECT ${ARGN})
    target_link_libraries(${name}_workloads PUBLIC fmt::fmt-header-only)

    add_executable(nadir_${name} main.cpp)
    target_link_libraries(nadir_${name} PRIVATE ${name}_workloads suite_level_zero)
    add_dependencies(nadir_${name} nadir)
    nadir_add_spirv(nadir_${name} ${name} ${source})

    nadir_add_test(${test}.vectorized COMMAND nadir_${name} ${check})
    nadir_add_test(${test}.vectorized_baseline COMMAND nadir_${name} ${check} ENVIRONMENT NADIR_HOST_ISA=set:baseline)
    nadir_add_test(${test}.vectorized_avx2 COMMAND nadir_${name} ${check} ENVIRONMENT NADIR_HOST_ISA=set:avx2)
    nadir_add_test(${test}.tuned COMMAND nadir_${name} --small ENVIRONMENT NADIR_HOST_TUNING=set:eager)

    add_executable(opencl_${name} EXCLUDE_FROM_ALL main.cpp opencl_runtime.cpp)
    target_compile_definitions(opencl_${name} PRIVATE "SUITE_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/${source}\""
                                                      "SUITE_OPTIONS=\"${options}\"")
    target_link_libraries(opencl_${name} PRIVATE ${name}_workloads OpenCL)
endfunction()

nadir_add_suite(suite Suite --check suite.cl "" workloads.cpp)
nadir_add_suite(image_suite ImageSuite --small image_suite.cl "" image_workloads.cpp)
nadir_add_suite(wide_suite WideSuite --small wide/wide_suite.cl "-cl-std=CL3.0 -I ${CMAKE_CURRENT_SOURCE_DIR}/wide"
    wide/families.cpp wide/groups.cpp wide/irregular.cpp wide/loops.cpp wide/math.cpp wide/neighbours.cpp)
# One kernel of the wide suite needs sub-groups.
nadir_add_test(Suite.one_lane COMMAND nadir_suite --check ENVIRONMENT NADIR_BUILD_FLAGS=set:-nadir-one-lane)
nadir_add_test(ImageSuite.one_lane COMMAND nadir_image_suite --small ENVIRONMENT NADIR_BUILD_FLAGS=set:-nadir-one-lane)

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

add_subdirectory(features)
add_subdirectory(metrics)
add_subdirectory(nvidia)
add_subdirectory(submission)
add_subdirectory(sysman)
