# scripts/compare-metrics runs both.
add_executable(metrics_probe probe.cpp)
target_link_libraries(metrics_probe PRIVATE zello_common fmt::fmt-header-only)
add_dependencies(metrics_probe nadir)

add_executable(sampling_cost sampling_cost.cpp)
target_include_directories(sampling_cost PRIVATE ..)
target_link_libraries(sampling_cost PRIVATE suite_workloads suite_level_zero zello_common)
add_dependencies(sampling_cost nadir suite_spirv)
