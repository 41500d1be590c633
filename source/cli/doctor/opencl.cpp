// OpenCL, through the system's loader. Each step runs in a process of its own, whose end frees what it
// creates.

#include "base/error.h"
#include "cli/device_choice.h"
#include "cli/doctor/finding.h"
#include "cli/installation.h"
#include "cli/linux/libraries.h"
#include "cli/linux/programs.h"
#include "opencl/cl.h"
#include "os_interface/process.h"

#include <iostream>

#define CL(function) reinterpret_cast<decltype(&(function))>(os::findInLibrary(openClLoaderName, #function))

namespace nadir::cli {
namespace {

constexpr const char *openClLoaderName = "libOpenCL.so.1";

/// The first of Nadir's. Null if there is none.
cl_platform_id findPlatform() {
    cl_uint count = 0;
    CL(clGetPlatformIDs)(0, nullptr, &count);
    std::vector<cl_platform_id> platforms(count);
    CL(clGetPlatformIDs)(count, platforms.data(), nullptr);
    for (auto *platform : platforms) {
        std::array<char, 256> name{};
        CL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
        if (std::string_view(name.data()) == "Nadir")
            return platform;
    }
    return nullptr;
}

void runKernelFromSource() {
    cl_platform_id platform = findPlatform();
    if (platform == nullptr) {
        openLibrary(ownOpenClLibrary());
        fail(ZE_RESULT_ERROR_UNKNOWN, "the loader lists no platform of Nadir's");
    }
    // A call that fails gives its sentence to the context's callback, and makes the later ones fail.
    const auto say = [](const char *sentence, const void *, size_t, void *) {
        std::cerr << sentence << '\n';
    };
    cl_device_id device = nullptr;
    CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = CL(clCreateContext)(nullptr, 1, &device, say, nullptr, nullptr);
    const char *source =
        "kernel void cubes(global uint *to) { uint i = get_global_id(0); to[i] = i * i * i; }";
    cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, nullptr, nullptr);
    if (CL(clBuildProgram)(program, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS)
        fail(ZE_RESULT_ERROR_UNKNOWN, "The test kernel does not build.");
    cl_kernel kernel = CL(clCreateKernel)(program, "cubes", nullptr);
    std::array<cl_uint, 64> cubes{};
    const size_t count = cubes.size();
    cl_mem buffer = CL(clCreateBuffer)(context, 0, sizeof cubes, nullptr, nullptr);
    CL(clSetKernelArg)(kernel, 0, sizeof(cl_mem), static_cast<const void *>(&buffer));
    cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, nullptr);
    CL(clEnqueueNDRangeKernel)(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr);
    CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof cubes, cubes.data(), 0, nullptr, nullptr);
    for (cl_uint i = 0; i < count; ++i)
        if (cubes[i] != i * i * i)
            fail(ZE_RESULT_ERROR_UNKNOWN, "The test kernel gave {} for the cube of {}.", cubes[i], i);
}

} // namespace

bool examineOpenClLoader(os::Deadline end, const Report &report) {
    using enum Finding::Level;
    const Isolated child = isolate(
        [] {
            if (!locateLibrary(openClLoaderName).empty())
                std::cout << (findPlatform() != nullptr ? "registered" : "unregistered");
        },
        limitOfTest(end));
    if (!child.mishap.empty())
        report({Note, "OpenCL", text("A program that lists the system's OpenCL platforms {}.", child.mishap),
                "nadir run -- PROGRAM"});
    else if (child.output.empty())
        report({Note, "OpenCL", "The system has no OpenCL loader, so OpenCL was not tested.",
                "sudo apt install ocl-icd-libopencl1"});
    else if (child.output == "unregistered")
        report({Note, "OpenCL", "An OpenCL program that is started plainly does not find Nadir.",
                "nadir run -- PROGRAM"});
    else
        report({Ok, "OpenCL", "The system's OpenCL loader finds Nadir."});
    return !child.output.empty() || !child.mishap.empty();
}

void examineOpenCl(const std::string &number, os::Deadline end, const Report &report) {
    const Isolated child = isolate(
        [&] {
            selectOpenClLibrary();
            selectDevice(number);
            runKernelFromSource();
        },
        limitOfTest(end));
    if (child.mishap.empty() && child.status == 0)
        return report({Finding::Level::Ok, "Device " + number, "It runs OpenCL programs."});
    report({Finding::Level::Problem, "Device " + number,
            std::string(trim(text("An OpenCL program {}: {}", child.mishap.empty() ? "failed" : child.mishap,
                                  child.diagnostics))),
            "sudo apt reinstall nadir    # or unpack Nadir again"});
}

} // namespace nadir::cli
