# Writes implemented_functions.inc for a target: the names of the ze and zet functions that docs/api-coverage.md lists.
# tests/boundary holds that page to the source.
function(nadir_list_implemented target)
    set(coverage "${PROJECT_SOURCE_DIR}/docs/api-coverage.md")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${coverage}")
    file(READ "${coverage}" page)
    string(REGEX MATCHALL "`zet?[A-Z][A-Za-z0-9_]*`" names "${page}")
    list(JOIN names ",\n" names)
    string(REPLACE "`" "\"" names "${names}")
    file(CONFIGURE OUTPUT implemented_functions.inc CONTENT "${names}\n")
    target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
