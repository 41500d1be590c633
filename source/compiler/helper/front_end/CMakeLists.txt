add_library(nadir_front_end OBJECT clang.cpp front_end.cpp)
target_include_directories(nadir_front_end SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} "${NADIR_CLANG_INCLUDE}")
target_compile_options(nadir_front_end PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(nadir_front_end PROPERTIES UNITY_BUILD OFF)

# clang's own CMake package needs every one of its tools to be installed. Each part comes before those that it uses.
set(clang_parts CodeGen Frontend Driver Parse Serialization Sema APINotes Edit Analysis ASTMatchers Support AST Lex Basic)
cmake_path(GET NADIR_LIBCLANG PARENT_PATH clang_folder)
list(TRANSFORM clang_parts REPLACE ".+" "${clang_folder}/libclang\\0.a")
llvm_map_components_to_libnames(llvm_parts Coverage FrontendHLSL FrontendOpenMP Option WindowsDriver)
target_link_libraries(nadir_front_end PRIVATE nadir_compiler_client ${clang_parts} ${llvm_parts})

set(base_header "${NADIR_CLANG_HEADERS}/opencl-c-base.h")
set(device_header "${CMAKE_CURRENT_SOURCE_DIR}/device.cl")
set_source_files_properties(front_end.cpp PROPERTIES OBJECT_DEPENDS "${base_header};${device_header}"
    COMPILE_DEFINITIONS "NADIR_BASE_HEADER=\"${base_header}\";NADIR_DEVICE_HEADER=\"${device_header}\"")
target_link_libraries(nadir_compiler PRIVATE nadir_front_end)
