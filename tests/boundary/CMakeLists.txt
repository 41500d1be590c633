add_test(NAME Boundary
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/library_test.py" -v)
set_property(TEST Boundary PROPERTY ENVIRONMENT
    "DRIVER=$<TARGET_FILE:nadir>"
    "HEADERS=${NADIR_LEVEL_ZERO_INCLUDE}/level_zero"
    "OLD_HEADERS=${NADIR_DEPS}/level-zero-headers-1.8.12/usr/include/level_zero"
    "COVERAGE=${PROJECT_BINARY_DIR}/generated/api-coverage.md")
