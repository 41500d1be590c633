add_library(nadir_os STATIC
    linux/cgroup.cpp
    linux/child.cpp
    linux/clock.cpp
    linux/descriptor.cpp
    linux/files.cpp
    linux/machine.cpp
    linux/memory.cpp
    linux/process.cpp
    linux/sysfs.cpp
    linux/thread.cpp)
target_include_directories(nadir_os PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(nadir_os PUBLIC nadir_base Threads::Threads ${CMAKE_DL_LIBS})
