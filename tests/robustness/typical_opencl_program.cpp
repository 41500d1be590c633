// The typical program in OpenCL. `driver` is the ICD, and the codes become those of Level Zero that mean the
// same.

#include "robustness/typical_program.h"

#include "../../source/opencl/cl.h"
#include "zello_common.h"

#include <dlfcn.h>

#include <numeric>

#define CALL(call) caller(#call, [&] { return resultOf(call); })
/// Declares an object, which is released at the end. The call has `&code` as its last argument.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CREATE(name, release, call)                                                                          \
    decltype(call) name = nullptr;                                                                           \
    caller(#call, [&] { return (name) = (call), resultOf(code); });                                          \
    cleanUps.emplace_back([=] { return release(name); })
// NOLINTEND(bugprone-macro-parentheses)

namespace {

using Caller = TypicalProgram::Caller;
using CleanUps = std::vector<std::function<cl_int()>>;

uint32_t resultOf(cl_int code) {
    switch (code) {
    case CL_OUT_OF_HOST_MEMORY:
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    case CL_OUT_OF_RESOURCES:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return ZE_RESULT_ERROR_DEVICE_LOST;
    case CL_BUILD_PROGRAM_FAILURE:
        return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    default:
        return code;
    }
}

void work(const Caller &caller, CleanUps &cleanUps, void *library) {
    const auto lookUp = reinterpret_cast<decltype(&clGetExtensionFunctionAddress)>(
        dlsym(library, "clGetExtensionFunctionAddress"));
    const auto getPlatforms = reinterpret_cast<decltype(&clGetPlatformIDs)>(lookUp("clIcdGetPlatformIDsKHR"));
    // As in Level Zero's program, no fault happens inside the dynamic linker.
    dlopen("libze_intel_gpu.so.1", RTLD_NOW);
    cl_platform_id platform = nullptr;
    CALL(getPlatforms(1, &platform, nullptr));
    const cl_icd_dispatch *cl = *reinterpret_cast<cl_icd_dispatch **>(platform);
    cl_device_id device = nullptr;
    CALL(cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));

    cl_int code = CL_SUCCESS;
    std::array<cl_int, 64> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    const size_t count = numbers.size();
    const char *source = "kernel void twice(global int *all) { all[get_global_id(0)] *= 2; }";
    const cl_image_format format{CL_R, CL_SIGNED_INT32};
    CREATE(context, cl->clReleaseContext, cl->clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code));
    CREATE(queue, cl->clReleaseCommandQueue,
           cl->clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &code));
    CREATE(image, cl->clReleaseMemObject,
           cl->clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &format, 8, 8, 0, numbers.data(), &code));
    CREATE(buffer, cl->clReleaseMemObject, cl->clCreateBuffer(context, 0, sizeof numbers, nullptr, &code));
    CREATE(program, cl->clReleaseProgram, cl->clCreateProgramWithSource(context, 1, &source, nullptr, &code));
    CALL(cl->clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    CREATE(kernel, cl->clReleaseKernel, cl->clCreateKernel(program, "twice", &code));
    CALL(cl->clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void *>(&buffer)));
    const std::array<size_t, 3> origin{}, region{8, 8, 1};
    CALL(cl->clEnqueueCopyImageToBuffer(queue, image, buffer, origin.data(), region.data(), 0, 0, nullptr,
                                        nullptr));

    CREATE(gate, cl->clReleaseEvent, cl->clCreateUserEvent(context, &code));
    // A command that still waits would keep its queue alive.
    cleanUps.emplace_back([=] { return cl->clSetUserEventStatus(gate, -1), CL_SUCCESS; });
    cl_event launched = nullptr;
    CALL(cl->clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 1, &gate, &launched));
    cleanUps.emplace_back([=] { return cl->clReleaseEvent(launched); });
    CALL(cl->clSetEventCallback(launched, CL_COMPLETE, [](cl_event, cl_int, void *) {}, nullptr));
    CALL(cl->clSetUserEventStatus(gate, CL_COMPLETE));
    CALL(cl->clWaitForEvents(1, &launched));
    void *mapped = nullptr;
    CALL((mapped = cl->clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizeof numbers, 0, nullptr,
                                          nullptr, &code),
          code));
    for (size_t i = 0; i < count; ++i)
        zello::require(static_cast<cl_int *>(mapped)[i] == 2 * numbers[i], "each number doubled");
    CALL(cl->clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
    CALL(cl->clFinish(queue));
}

} // namespace

void TypicalProgram::run(const Caller &caller) const {
    CleanUps cleanUps;
    std::exception_ptr failure;
    try {
        work(caller, cleanUps, driver);
    } catch (...) {
        failure = std::current_exception();
    }
    for (; !cleanUps.empty(); cleanUps.pop_back())
        CALL(cleanUps.back()());
    if (failure)
        std::rethrow_exception(failure);
}
