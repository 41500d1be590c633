find_path(NADIR_IGA_INCLUDE iga/kv.h HINTS "${NADIR_DEPS}/iga-headers/usr/include" REQUIRED)
find_file(NADIR_IGA_LIBRARY libiga64.so.2
    HINTS "${NADIR_DEPS}/intel-compiler/usr" PATH_SUFFIXES lib/x86_64-linux-gnu lib64 lib REQUIRED)

add_library(emulator_eu STATIC
    atomics.cpp
    block_2d.cpp
    code.cpp
    data_port.cpp
    decoder.cpp
    floating.cpp
    flow.cpp
    group.cpp
    iga.cpp
    image.cpp
    image_messages.cpp
    integer.cpp
    launch.cpp
    matrix.cpp
    media_payload.cpp
    messages.cpp
    operands.cpp
    sampler.cpp
    seat.cpp
    texel_format.cpp
    thread.cpp
    tiling.cpp
    trace.cpp
    walker.cpp)
target_include_directories(emulator_eu PUBLIC ..)
target_include_directories(emulator_eu SYSTEM PUBLIC "${NADIR_IGA_INCLUDE}")
target_compile_definitions(emulator_eu PRIVATE NADIR_IGA_LIBRARY="${NADIR_IGA_LIBRARY}")
# Loops over lanes want vectors, integers wrap as the EU's do, and a kernel chooses how floats round.
target_compile_options(emulator_eu PRIVATE $<$<CONFIG:Release>:-O3> -fwrapv -frounding-math)
target_link_libraries(emulator_eu PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

add_executable(execution_unit_tests ../tests/execution_unit_test.cpp)
target_link_libraries(execution_unit_tests PRIVATE emulator_eu test_support)
add_test(NAME Emulator.ExecutionUnits COMMAND execution_unit_tests)
