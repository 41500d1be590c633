# Without a GPU, NVIDIA's assembler is the judge.
find_program(NADIR_PTXAS ptxas HINTS /usr/local/cuda/bin)
add_test(NAME Nvidia.Ptx
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/ptx_test.py" $<TARGET_FILE:nadir_compiler> "${NADIR_PTXAS}"
            "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels")
set_tests_properties(Nvidia.Ptx PROPERTIES SKIP_RETURN_CODE 77)
