add_test(NAME SkipCheck COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check_test.py"
    "${PROJECT_SOURCE_DIR}/scripts/check_skips.py" "${CMAKE_CTEST_COMMAND}")
