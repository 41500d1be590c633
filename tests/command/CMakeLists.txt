add_executable(profiled profiled.cpp)
target_link_libraries(profiled PRIVATE zello_common)
add_executable(profiled_graphs profiled_graphs.cpp)
target_link_libraries(profiled_graphs PRIVATE zello_common)
add_executable(load_binary load_binary.cpp)
target_link_libraries(load_binary PRIVATE zello_common)

foreach(name compile doctor info install profile run top usage)
    nadir_add_test(Command.${name} COMMAND Python3::Interpreter -B -m unittest -v ${name}_test
        ENVIRONMENT "TEST_BUILD=set:${PROJECT_BINARY_DIR}" "PYTHONPATH=set:${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()
