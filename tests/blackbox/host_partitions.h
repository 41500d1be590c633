#pragma once

#include <cstdlib>

/// Says how the host is divided, and which of its parts a process sees that has not started the driver yet.
inline void configure(const char *partition, const char *mode, const char *mask) {
    setenv("NADIR_BACKENDS", "host", 1);
    setenv("NADIR_HOST_PARTITION", partition, 1);
    setenv("ZE_FLAT_DEVICE_HIERARCHY", mode, 1);
    setenv("ZE_AFFINITY_MASK", mask, 1);
}
