add_executable(nadir_command compile.cpp main.cpp)
target_link_libraries(nadir_command PRIVATE nadir_compiler_client CLI11::CLI11)
set_target_properties(nadir_command PROPERTIES OUTPUT_NAME nadir)
add_dependencies(nadir_command nadir_compiler)
