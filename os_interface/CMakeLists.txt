if(WIN32)
    add_library(nadir_os STATIC
        windows/address_space.cpp
        windows/clock.cpp
        windows/d3dkmt.cpp
        windows/display_adapter.cpp
        windows/gpu_statistics.cpp
        windows/kmd_block.cpp
        windows/kmd_escape.cpp
        windows/lease.cpp
        windows/machine.cpp
        windows/memory.cpp
        windows/process.cpp
        windows/shared_memory.cpp
        windows/system.cpp
        windows/thread.cpp)
    target_link_libraries(nadir_os PRIVATE synchronization)
else()
    add_library(nadir_os STATIC
        linux/attribute.cpp
        linux/cgroup.cpp
        linux/child.cpp
        linux/clock.cpp
        linux/descriptor.cpp
        linux/drm_clients.cpp
        linux/drm_file.cpp
        linux/files.cpp
        linux/generic_netlink.cpp
        linux/hidden_parent.cpp
        linux/lease.cpp
        linux/machine.cpp
        linux/memory.cpp
        linux/perf_event.cpp
        linux/pmu.cpp
        linux/process.cpp
        linux/shared_memory.cpp
        linux/sysfs.cpp
        linux/thread.cpp
        linux/thread_counters.cpp
        linux/thread_sampler.cpp
        linux/topology.cpp
        linux/udev.cpp)
    target_link_libraries(nadir_os PUBLIC ${CMAKE_DL_LIBS} PRIVATE drm_headers "${NADIR_LIBDRM}" "${NADIR_LIBUDEV}")
endif()
target_include_directories(nadir_os PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(nadir_os PUBLIC nadir_base Threads::Threads)
