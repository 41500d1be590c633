# What the driver is built from on every system. scripts/setup puts what Debian 12 lacks under .deps/; each cache
# variable here, in Linux.cmake and in Windows.cmake may be pointed elsewhere.

set(NADIR_DEPS "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where scripts/setup put its downloads")

find_package(Threads REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# zer_ddi.h came with API 1.14, so this passes over Debian 12's headers.
find_path(NADIR_LEVEL_ZERO_INCLUDE level_zero/zer_ddi.h HINTS "${NADIR_DEPS}/level-zero-headers/usr/include" REQUIRED)

add_library(level_zero_headers INTERFACE)
target_include_directories(level_zero_headers SYSTEM INTERFACE "${NADIR_LEVEL_ZERO_INCLUDE}")
target_include_directories(level_zero_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
