cmake_minimum_required(VERSION 3.25)
# LLVM's CMake package needs C.
project(Nadir LANGUAGES C CXX)

option(NADIR_WERROR "Treat compiler warnings as errors" OFF)
option(NADIR_PROGRAMS "Build the samples, the benchmark and the tests, which need a Level Zero loader" ON)
# Most of a file's time goes into its headers. So names in unnamed namespaces must differ within a target.
option(CMAKE_UNITY_BUILD "Compile several files at a time" ON)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    message(FATAL_ERROR "Nadir builds for Linux on x86-64.")
endif()
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Level Zero's structures are filled by naming the members that are not 0.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${NADIR_WERROR}>:-Werror>)

include(cmake/Dependencies.cmake)
include(cmake/IntelCompiler.cmake)

add_subdirectory(os_interface)
add_subdirectory(source)

if(NADIR_PROGRAMS)
    include(cmake/Programs.cmake)
    enable_testing()
    add_subdirectory(samples)
    add_subdirectory(benchmarks)
    add_subdirectory(tests)
endif()
