# Black-box tests of images and samplers, for any device.

add_executable(image_tests copy_test.cpp reference.cpp sampling_test.cpp)
target_link_libraries(image_tests PRIVATE test_support zello_common)
add_dependencies(image_tests nadir)

# By ze_image_type_t.
foreach(type RANGE 5)
    nadir_add_spirv(image_tests texels_${type} kernels/texels.cl FOLDER "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/images"
                    -DTYPE=${type})
endforeach()

list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(image_tests NO_PRETTY_VALUES
    PROPERTIES LABELS device ENVIRONMENT_MODIFICATION "${find_driver}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")
