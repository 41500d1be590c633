// The Khronos C++ bindings, which throw.
#pragma once

#include "../../source/opencl/cl.h"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 200
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

inline cl::Device firstDevice(cl_device_type type = CL_DEVICE_TYPE_ALL) {
    std::vector<cl::Device> devices;
    cl::Platform::get().getDevices(type, &devices);
    return devices.at(0);
}
