# Seeded random kernels, held to an oracle. scripts/check-kernels runs any number of them.

add_executable(random_kernel_runner runner.cpp)
target_link_libraries(random_kernel_runner PRIVATE zello_common)
add_dependencies(random_kernel_runner nadir)

add_executable(random_kernel_oracle oracle/fiber.cpp oracle/main.cpp oracle/meeting.cpp oracle/scheduler.cpp)
target_include_directories(random_kernel_oracle PRIVATE .)
target_link_libraries(random_kernel_oracle PRIVATE ${CMAKE_DL_LIBS})
# The kernels that it loads call its services.
set_target_properties(random_kernel_oracle PROPERTIES ENABLE_EXPORTS ON)

set(tools --clang "${NADIR_CLANG}" --translator "${NADIR_TRANSLATOR}" --cxx "${CMAKE_CXX_COMPILER}"
    --runner $<TARGET_FILE:random_kernel_runner> --oracle $<TARGET_FILE:random_kernel_oracle>)
set(check Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check_kernels.py" ${tools} --jobs 1)

nadir_add_test(RandomKernels.Verdicts COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/verdict_test.py"
    "${NADIR_CLANG}" "${NADIR_TRANSLATOR}" "${CMAKE_CXX_COMPILER}" $<TARGET_FILE:random_kernel_runner>
    $<TARGET_FILE:random_kernel_oracle>)
nadir_add_test(RandomKernels.OnTheDevice COMMAND ${check} --first 0 --count 16 --modes default)
set_tests_properties(RandomKernels.OnTheDevice PROPERTIES LABELS device)
set(first 32)
foreach(mode baseline avx2 avx512 one-lane tuned)
    nadir_add_test(RandomKernels.${mode} COMMAND ${check} --first ${first} --count 32 --device host --modes ${mode})
    math(EXPR first "${first} + 32")
endforeach()
# Half of this kernel's lanes are absent, and the mask that says so is spilled (host/mask_moves.h).
nadir_add_test(RandomKernels.SpilledMask COMMAND ${check} --file "${CMAKE_CURRENT_SOURCE_DIR}/spilled_mask.cl" --device host --modes avx512)
