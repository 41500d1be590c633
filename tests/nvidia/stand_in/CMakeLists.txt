# The driver finds these by name: a test has linked to them, or LD_LIBRARY_PATH names this folder.
function(add_stand_in target name)
    add_library(${target} SHARED ${ARGN})
    target_include_directories(${target} SYSTEM PUBLIC "${NADIR_NVIDIA_INCLUDE}")
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION 1 CXX_VISIBILITY_PRESET default
        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

add_stand_in(stand_in_nvml nvidia-ml card.cpp nvml.cpp)

add_stand_in(stand_in_cuda cuda
    cuda/address_space.cpp
    cuda/arrays.cpp
    cuda/call.cpp
    cuda/capture.cpp
    cuda/contexts.cpp
    cuda/devices.cpp
    cuda/graph.cpp
    cuda/kernels.cpp
    cuda/launches.cpp
    cuda/memory.cpp
    cuda/modules.cpp
    cuda/pages.cpp
    cuda/stream.cpp
    cuda/streams.cpp
    cuda/transfers.cpp
    cuda/virtual_memory.cpp)
# Its kernels read the parameters that the driver's compiler declares.
target_include_directories(stand_in_cuda PRIVATE $<TARGET_PROPERTY:nadir_os,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(stand_in_cuda PRIVATE level_zero_headers PUBLIC stand_in_nvml)
