# How everything is built for Windows: needing no library but the system's.

add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
add_link_options(-static)
set(CMAKE_SHARED_LIBRARY_PREFIX "")
# A DLL exports only what is marked, and clang-tidy does not know the flag.
set(CMAKE_VISIBILITY_INLINES_HIDDEN OFF)

# These libraries are only headers, so the build machine's serve. Links keep the rest of its headers out.
find_path(NADIR_FMT_HEADERS fmt/format.h PATHS /usr/include REQUIRED)
find_path(NADIR_XXHASH_HEADERS xxhash.h PATHS /usr/include REQUIRED)
find_path(NADIR_BOOST_HEADERS boost/version.hpp PATHS /usr/include REQUIRED)
set(NADIR_XXHASH_INCLUDE "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${NADIR_XXHASH_INCLUDE}")
file(CREATE_LINK "${NADIR_FMT_HEADERS}/fmt" "${NADIR_XXHASH_INCLUDE}/fmt" SYMBOLIC)
file(CREATE_LINK "${NADIR_XXHASH_HEADERS}/xxhash.h" "${NADIR_XXHASH_INCLUDE}/xxhash.h" SYMBOLIC)
file(CREATE_LINK "${NADIR_BOOST_HEADERS}/boost" "${NADIR_XXHASH_INCLUDE}/boost" SYMBOLIC)
add_library(Boost::headers INTERFACE IMPORTED)
target_include_directories(Boost::headers INTERFACE "${NADIR_XXHASH_INCLUDE}")
add_library(fmt::fmt-header-only INTERFACE IMPORTED)
target_include_directories(fmt::fmt-header-only INTERFACE "${NADIR_XXHASH_INCLUDE}")
target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY)
