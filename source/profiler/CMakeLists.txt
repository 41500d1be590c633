# Every table getter that the headers declare.
set(getters "")
foreach(api ze zet zes zer)
    file(STRINGS "${NADIR_LEVEL_ZERO_INCLUDE}/level_zero/${api}_ddi.h" names REGEX "^${api}Get[A-Za-z]+ProcAddrTable\\(")
    list(TRANSFORM names REPLACE "(.*)\\(" "GETTER(\\1)\n")
    string(APPEND getters ${names})
endforeach()
file(GENERATE OUTPUT getters.inc CONTENT "${getters}")

add_library(nadir_profiler MODULE
    device_clock.cpp
    getters.cpp
    hooks.cpp
    linux/driver.cpp
    linux/journal.cpp
    meters.cpp
    profile.cpp
    runs.cpp
    stream.cpp
    timer.cpp)
set_source_files_properties(getters.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(nadir_profiler SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(nadir_profiler PRIVATE nadir_os)
target_link_options(nadir_profiler PRIVATE
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/source/api/exports.map" LINKER:-z,nodelete,-z,defs,--as-needed)
set_target_properties(nadir_profiler PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${NADIR_TOOLS}")
