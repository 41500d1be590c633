# Tests on IR of the compiler's passes: that each fires, and where it must not. They are in the form of LLVM's own.

find_program(NADIR_FILECHECK FileCheck HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
find_program(NADIR_LIT NAMES lit.py llvm-lit lit HINTS "${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit" REQUIRED)
nadir_add_test(Compiler.Passes
    COMMAND Python3::Interpreter "${NADIR_LIT}" --verbose --workers=1 "${CMAKE_CURRENT_SOURCE_DIR}"
            "-Dtools=${NADIR_TOOLS}" "-Dclang=${NADIR_CLANG}" "-Dfilecheck=${NADIR_FILECHECK}"
            "-Doutput=${CMAKE_CURRENT_BINARY_DIR}")
