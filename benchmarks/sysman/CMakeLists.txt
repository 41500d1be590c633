set(printers "${CMAKE_CURRENT_BINARY_DIR}/printers.inc")
set(headers "${NADIR_LEVEL_ZERO_INCLUDE}/level_zero/ze_api.h" "${NADIR_LEVEL_ZERO_INCLUDE}/level_zero/zes_api.h")
add_custom_command(
    OUTPUT "${printers}"
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/printers.py" "${printers}" ${headers}
    DEPENDS printers.py ${headers}
    VERBATIM)

# scripts/compare-sysman runs it on Nadir and on Intel's driver.
add_executable(sysman_probe core.cpp getters.cpp main.cpp sensors.cpp "${printers}")
target_include_directories(sysman_probe PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(sysman_probe PRIVATE zello_common)
add_dependencies(sysman_probe nadir)
