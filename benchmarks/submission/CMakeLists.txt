# scripts/compare-submission runs it on Nadir and on Intel's driver.
add_executable(submission_probe probe.cpp)
target_link_libraries(submission_probe PRIVATE zello_common emulator_control)
add_dependencies(submission_probe nadir samples_spirv)
