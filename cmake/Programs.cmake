# What the samples, the benchmark and the tests share.

add_library(level_zero_loader INTERFACE)
target_link_libraries(level_zero_loader INTERFACE "${NADIR_LOADER}" level_zero_headers)
# LD_LIBRARY_PATH may then choose another loader, even one that lacks functions that go uncalled.
target_link_options(level_zero_loader INTERFACE LINKER:--enable-new-dtags LINKER:-z,lazy)

# NVIDIA's own declarations. The driver has its own, and the tests hold those to these.
set(nvidia_folders "${NADIR_DEPS}/nvidia/targets/x86_64-linux" /usr/local/cuda)
find_path(NADIR_NVIDIA_INCLUDE nvml.h HINTS ${nvidia_folders} PATH_SUFFIXES include)
find_library(NADIR_LIBCUDA cuda HINTS ${nvidia_folders} PATH_SUFFIXES lib/stubs lib64/stubs)

set(NADIR_SAMPLES zello_world zello_copy zello_immediate zello_events zello_timestamps zello_subdevices zello_ipc
    zello_image zello_sysman)

# Tests that need Mesa's command layouts or metric sets are skipped without them.
set(NADIR_GENXML "${PROJECT_SOURCE_DIR}/../shared/data/genxml" CACHE PATH "The folder of Mesa's xe2.xml and the others")
set(NADIR_METRIC_SETS "${PROJECT_SOURCE_DIR}/../shared/data/oa" CACHE PATH "The folder of oa-bmg.xml and the others")
set(NADIR_METRICS_UNAVAILABLE "need perf_event_open" "_paranoid" "zetMetricGroupGet: there are no OA metric sets" "the device has n" "libcupti"
    "only root sample")

set(NADIR_TEST_CACHE "${PROJECT_BINARY_DIR}/test-cache")
set(NADIR_TEST_ENVIRONMENT
    "LD_LIBRARY_PATH=path_list_prepend:${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
    "NADIR_CACHE_DIR=set:${NADIR_TEST_CACHE}")

# nadir_add_test(NAME COMMAND program argument... [ENVIRONMENT modification...]) runs it on the built driver.
function(nadir_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
    add_test(NAME ${name} COMMAND ${test_COMMAND})
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION ${NADIR_TEST_ENVIRONMENT} ${test_ENVIRONMENT})
endfunction()
