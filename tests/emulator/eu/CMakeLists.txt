add_library(emulator_eu STATIC walker.cpp)
target_include_directories(emulator_eu PUBLIC ..)
target_link_libraries(emulator_eu PRIVATE fmt::fmt)
