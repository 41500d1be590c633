# It loads Intel's compiler when it runs, so building it takes only that compiler's headers.
find_path(NADIR_IGC_INCLUDE ocl_igc_interface/igc_ocl_device_ctx.h HINTS "${NADIR_DEPS}/iga-headers/usr/include"
    PATH_SUFFIXES igc REQUIRED)
add_executable(nadir_system_routine main.cpp)
target_include_directories(nadir_system_routine SYSTEM PRIVATE "${NADIR_IGC_INCLUDE}" "${NADIR_IGC_INCLUDE}/cif"
    "${NADIR_IGC_INCLUDE}/ocl_igc_shared/executable_format" "${NADIR_IGC_INCLUDE}/ocl_igc_shared/device_enqueue")
target_compile_options(nadir_system_routine PRIVATE -fno-sanitize=all)
target_link_options(nadir_system_routine PRIVATE -fno-sanitize=all)
target_link_libraries(nadir_system_routine PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(nadir_system_routine PROPERTIES
    OUTPUT_NAME nadir-system-routine RUNTIME_OUTPUT_DIRECTORY "${NADIR_TOOLS}")
add_dependencies(nadir nadir_system_routine)

# What scripts/setup unpacks needs its own C library, as for ocloc. An installed tree has no such launcher.
if(intel_compiler_program)
    file(GENERATE OUTPUT "${NADIR_TOOLS}/system-routine" CONTENT "#!/bin/sh
exec '${intel_libraries}/ld-linux-x86-64.so.2' --library-path '${intel_libraries}' '$<TARGET_FILE:nadir_system_routine>' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
