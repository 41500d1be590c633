# The names of OpenCL C's built-in functions, from clang's header.
file(READ "${NADIR_CLANG_HEADERS}/opencl-c.h" header)
string(REGEX MATCHALL "__ovld[a-z_ \n]*[ \n][a-z0-9_]+ *\\(" names "${header}")
list(TRANSFORM names REPLACE "^.*[ \n]([a-z0-9_]+) *\\($" "\"\\1\",")
list(REMOVE_DUPLICATES names)
list(JOIN names "\n" names)
file(CONFIGURE OUTPUT opencl_c_names.inc CONTENT "${names}\n")

add_library(nadir_translation OBJECT
    builtin_variables.cpp
    expansions.cpp
    image_types.cpp
    intel_builtins.cpp
    khronos.cpp
    opencl_builtins.cpp
    opencl_c.cpp
    runtime_library.cpp
    sanitizer.cpp)
target_include_directories(nadir_translation SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} "${NADIR_SPIRV_INCLUDE}" "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(nadir_translation PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(nadir_translation PRIVATE "NADIR_SPIRV_EXTENSIONS=\"${NADIR_SPIRV_EXTENSIONS}\"")
target_link_libraries(nadir_translation PRIVATE nadir_compiler_client)
target_link_libraries(nadir_compiler PRIVATE nadir_translation)
