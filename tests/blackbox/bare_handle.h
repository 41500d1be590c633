// What clients of Intel's driver know of an IPC handle: that it starts with a descriptor.
#pragma once

#include "device_test.h"

#include <cstring>

int descriptorIn(const auto &handle) {
    int descriptor = -1;
    std::memcpy(&descriptor, handle.data, sizeof descriptor);
    return descriptor;
}

template <class Handle>
Handle withDescriptor(Handle handle, int descriptor) {
    std::memcpy(handle.data, &descriptor, sizeof descriptor);
    return handle;
}

template <class Handle>
Handle bare(int descriptor) {
    return withDescriptor(Handle{}, descriptor);
}
