# Black-box tests of images and samplers, for any device.

add_executable(image_tests bindless_test.cpp copy_test.cpp host_forms_test.cpp reference.cpp sampling_test.cpp)
target_link_libraries(image_tests PRIVATE test_support zello_common)
add_dependencies(image_tests nadir)

# By ze_image_type_t.
foreach(type RANGE 5)
    nadir_add_spirv(image_tests texels_${type} kernels/texels.cl FOLDER "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/images"
                    -DTYPE=${type})
endforeach()
set(kernels "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/images")
nadir_add_spirv(image_tests rows kernels/rows.cl FOLDER "${kernels}")
add_custom_command(
    OUTPUT "${kernels}/bindless.spv"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${kernels}"
    COMMAND "${NADIR_CLANG}" -w -target spir64 -emit-llvm -c "${CMAKE_CURRENT_SOURCE_DIR}/kernels/bindless.ll" -o bindless.bc
    COMMAND "${NADIR_TRANSLATOR}" --spirv-ext=+SPV_INTEL_bindless_images bindless.bc -o "${kernels}/bindless.spv"
    DEPENDS kernels/bindless.ll
    VERBATIM)
target_sources(image_tests PRIVATE "${kernels}/bindless.spv")

list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(image_tests NO_PRETTY_VALUES
    PROPERTIES LABELS device ENVIRONMENT_MODIFICATION "${find_driver}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")

set(layouts --gtest_filter=Host*:Bindless*:Images/*/2-*EveryFormat)
foreach(isa baseline avx2)
    nadir_add_test(Isa.${isa}.Images COMMAND image_tests ${layouts} ENVIRONMENT NADIR_BACKENDS=set:host NADIR_HOST_ISA=set:${isa})
endforeach()
nadir_add_test(OneLane.Images COMMAND image_tests ${layouts} ENVIRONMENT NADIR_BACKENDS=set:host NADIR_BUILD_FLAGS=set:-nadir-one-lane)
