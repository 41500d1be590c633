# What the driver has only on Windows.

target_sources(nadir_devices PRIVATE
    devices/host/windows/monitor.cpp
    devices/host/windows/system.cpp
    devices/intel/windows/backend.cpp
    devices/intel/windows/card.cpp
    devices/intel/windows/engines.cpp
    devices/intel/windows/events.cpp
    devices/intel/windows/fans.cpp
    devices/intel/windows/frequency.cpp
    devices/intel/windows/kmd.cpp
    devices/intel/windows/memory.cpp
    devices/intel/windows/monitor.cpp
    devices/intel/windows/overclock.cpp
    devices/intel/windows/pci.cpp
    devices/intel/windows/performance.cpp
    devices/intel/windows/poll.cpp
    devices/intel/windows/power.cpp
    devices/intel/windows/processes.cpp
    devices/intel/windows/temperature.cpp
    devices/nvidia/windows/backend.cpp)

set_target_properties(nadir PROPERTIES OUTPUT_NAME ze_intel_gpu64)
