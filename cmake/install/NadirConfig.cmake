# find_package(Nadir) gives:
#   Nadir::Headers  <nadir/nadir.h> and <level_zero/ze_api.h>
#   Nadir::Loader   those, and the Level Zero loader to link with
#   Nadir::Command  the nadir command, to run tests with
#   Nadir_DRIVER    the path of the driver

get_filename_component(_nadir_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(Nadir_DRIVER "${_nadir_prefix}/lib/nadir/libze_intel_gpu.so.1")
if(NOT TARGET Nadir::Headers)
    add_library(Nadir::Headers INTERFACE IMPORTED)
    set_target_properties(Nadir::Headers PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${_nadir_prefix}/include/nadir;${_nadir_prefix}/include")
    add_library(Nadir::Loader SHARED IMPORTED)
    set_target_properties(Nadir::Loader PROPERTIES IMPORTED_LOCATION "${_nadir_prefix}/lib/nadir/loader/libze_loader.so.1"
        IMPORTED_SONAME libze_loader.so.1 INTERFACE_LINK_LIBRARIES Nadir::Headers)
    add_executable(Nadir::Command IMPORTED)
    set_target_properties(Nadir::Command PROPERTIES IMPORTED_LOCATION "${_nadir_prefix}/bin/nadir")
endif()
unset(_nadir_prefix)
