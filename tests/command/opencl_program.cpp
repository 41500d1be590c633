// Runs one OpenCL kernel on the first device, or with "gpu" on the first GPU.

#include "opencl/bindings.h"

#include <iostream>

int main(int count, char **words) try {
    const cl::Device device =
        firstDevice(count > 1 && std::string(words[1]) == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL);
    const cl::Context context(device);
    cl::CommandQueue queue(context, device);
    const cl::Program program(context, "kernel void answer(global int *to) { *to = 42; }", true);
    cl_int answer = 0;
    const cl::Buffer buffer(context, 0, sizeof answer);
    cl::KernelFunctor<cl::Buffer>(program, "answer")({queue, cl::NDRange(1)}, buffer);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof answer, &answer);
    std::cout << device.getInfo<CL_DEVICE_NAME>() << " gives " << answer << '\n';
} catch (const std::exception &error) {
    std::cerr << error.what() << " failed\n";
    return 1;
}
