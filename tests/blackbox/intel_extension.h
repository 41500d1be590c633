#pragma once

#include "device_test.h"

#include <nadir/intel_extensions.h>

/// One of Intel's own functions, as its clients look it up.
#define INTEL(function) reinterpret_cast<decltype(&(function))>(findExtensionFunction(#function))

inline void *findExtensionFunction(const char *name) {
    void *address = nullptr;
    CHECK(zeDriverGetExtensionFunctionAddress(zello::currentDriver, name, &address));
    return address;
}
