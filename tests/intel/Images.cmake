# Images and samplers.

add_executable(intel_image_tests image_test.cpp ../images/reference.cpp)
target_link_libraries(intel_image_tests PRIVATE test_support zello_common)
target_compile_definitions(intel_image_tests PRIVATE "ZEBINS=\"${CMAKE_CURRENT_BINARY_DIR}\"")
add_dependencies(intel_image_tests nadir nadir-emulate)

nadir_add_spirv(intel_image_tests images kernels/images.cl)
set(images "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/images.spv")
foreach(mode default bindful)
    add_custom_command(
        OUTPUT images_${mode}.zebin
        COMMAND "${NADIR_OCLOC}" compile -qq -spirv_input -file "${images}" -device tgllp,acm-g11,bmg-g21
                -stateful_address_mode ${mode} -exclude_ir -o images_${mode}.zebin
        DEPENDS images_spirv "${images}" "${NADIR_OCLOC}"
        VERBATIM)
    target_sources(intel_image_tests PRIVATE images_${mode}.zebin)
endforeach()

set(handles "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/handles.spv")
add_custom_command(
    OUTPUT "${handles}"
    COMMAND "${NADIR_SPIRV_AS}" --target-env spv1.2 "${CMAKE_CURRENT_SOURCE_DIR}/kernels/handles.spvasm" -o "${handles}"
    DEPENDS images_spirv kernels/handles.spvasm
    VERBATIM)
target_sources(intel_image_tests PRIVATE "${handles}")

foreach(machine b580 a380-i915 tgl-i915)
    set(emulate nadir-emulate --machine ${machine} --)
    nadir_add_test(Intel.ImageState.${machine} COMMAND ${emulate} $<TARGET_FILE:intel_image_tests>
                   ENVIRONMENT NADIR_BACKENDS=set:intel)
    nadir_add_test(Intel.Images.${machine} COMMAND ${emulate} $<TARGET_FILE:image_tests>
                   ENVIRONMENT NADIR_BACKENDS=set:intel)
endforeach()
foreach(machine mtl-i915 lnl ptl)
    nadir_add_test(Intel.Images.${machine}
                   COMMAND nadir-emulate --machine ${machine} -- $<TARGET_FILE:image_tests> --gtest_filter=*/2:ImageKernels.*
                   ENVIRONMENT NADIR_BACKENDS=set:intel)
endforeach()
