# What the driver has only on Windows.

target_sources(nadir_devices PRIVATE
    devices/host/sysman/windows/monitor.cpp
    devices/host/windows/system.cpp
    devices/intel/sysman/windows/engines.cpp
    devices/intel/sysman/windows/events.cpp
    devices/intel/sysman/windows/fans.cpp
    devices/intel/sysman/windows/frequency.cpp
    devices/intel/sysman/windows/memory.cpp
    devices/intel/sysman/windows/monitor.cpp
    devices/intel/sysman/windows/overclock.cpp
    devices/intel/sysman/windows/pci.cpp
    devices/intel/sysman/windows/performance.cpp
    devices/intel/sysman/windows/poll.cpp
    devices/intel/sysman/windows/power.cpp
    devices/intel/sysman/windows/processes.cpp
    devices/intel/sysman/windows/temperature.cpp
    devices/intel/windows/backend.cpp
    devices/intel/windows/card.cpp
    devices/intel/windows/kmd.cpp
    devices/nvidia/windows/backend.cpp)

set_target_properties(nadir PROPERTIES OUTPUT_NAME ze_intel_gpu64)
