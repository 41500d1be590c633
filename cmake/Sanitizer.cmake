# A driver under clang's sanitizers. Its compilers, and the programs that load it, are the plain build's.

set(sanitize -fsanitize=${NADIR_SANITIZER})
if(NADIR_SANITIZER STREQUAL "address")
    # The driver calls NVIDIA's functions through declarations of its own.
    list(APPEND sanitize -fsanitize=undefined,fuzzer-no-link -fno-sanitize=function -fno-sanitize-recover=all)
endif()
set(NADIR_SANITIZER_LEVEL -O1 CACHE STRING "-O0 builds sooner, and runs slower")
set(CMAKE_CXX_FLAGS_RELEASE "${NADIR_SANITIZER_LEVEL} -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
add_compile_options(${sanitize} -w)
add_link_options(${sanitize})
