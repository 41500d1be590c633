# A driver under clang's sanitizers. Its compilers, and the programs that load it, are the plain build's.

set(NADIR_SANITIZER_LEVEL -O1 CACHE STRING "-O0 builds sooner, runs slower, and is not for fuzzing")
set(sanitize -fsanitize=${NADIR_SANITIZER})
if(NADIR_SANITIZER STREQUAL "address")
    # The driver calls NVIDIA's functions through declarations of its own.
    list(APPEND sanitize -fsanitize=undefined -fno-sanitize=function -fno-sanitize-recover=all)
    if(NOT NADIR_SANITIZER_LEVEL STREQUAL "-O0")
        list(APPEND sanitize -fsanitize=fuzzer-no-link)
    endif()
endif()
set(CMAKE_CXX_FLAGS_RELEASE "${NADIR_SANITIZER_LEVEL} -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
add_compile_options(${sanitize} -w)
add_link_options(${sanitize})
