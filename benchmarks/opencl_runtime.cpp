// The peers: the first OpenCL platform whose name holds SUITE_PLATFORM, if that is set, compiles the suite's
// source itself.

#include "runtime.h"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>

namespace suite {
namespace {

class OpenClJob final : public Job {
public:
    OpenClJob(const cl::Program &program, const char *name, const Workload &workload)
        : kernel_(program, name),
          globalSize_(workload.globalSize[0], workload.globalSize[1]),
          groupSize_(workload.groupSize[0], workload.groupSize[1]) {
        for (cl_uint index = 0; index < workload.arguments.size(); ++index)
            std::visit([&](const auto &value) { set(index, value); }, workload.arguments[index]);
    }

    void run(unsigned count) override {
        for (unsigned i = 0; i < count; ++i)
            queue_.enqueueNDRangeKernel(kernel_, cl::NullRange, globalSize_, groupSize_);
        queue_.finish();
    }

    void readOutput(std::span<std::byte> output) override {
        queue_.enqueueReadBuffer(buffers_.front(), CL_TRUE, 0, output.size(), output.data());
    }

    void readOutput(Image &output) override {
        queue_.enqueueReadImage(*images_.front(), CL_TRUE, Point{}, regionOf(output), 0, 0,
                                output.bytes.data());
    }

private:
    using Point = std::array<size_t, 3>;

    static Point regionOf(const Image &image) { return {image.size[0], image.size[1], image.size[2]}; }

    template <class Value>
    void set(cl_uint index, const Value &value) {
        kernel_.setArg(index, value);
    }

    template <class Element>
    void set(cl_uint index, const std::vector<Element> &values) {
        const size_t bytes = std::span(values).size_bytes();
        queue_.enqueueWriteBuffer(buffers_.emplace_back(CL_MEM_READ_WRITE, bytes), CL_TRUE, 0, bytes,
                                  values.data());
        kernel_.setArg(index, buffers_.back());
    }

    void set(cl_uint index, const Image &image) {
        const cl::Context context = cl::Context::getDefault();
        const cl_mem_flags flags = index == 0 ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY;
        const cl::ImageFormat format(image.channels == 1 ? CL_R : CL_RGBA, CL_UNORM_INT8);
        const auto [width, height, depth] = image.size;
        if (depth > 1)
            images_.push_back(std::make_shared<cl::Image3D>(context, flags, format, width, height, depth));
        else
            images_.push_back(std::make_shared<cl::Image2D>(context, flags, format, width, height));
        queue_.enqueueWriteImage(*images_.back(), CL_TRUE, Point{}, regionOf(image), 0, 0,
                                 image.bytes.data());
        kernel_.setArg(index, sizeof(cl_mem), &(*images_.back())());
    }

    cl::CommandQueue queue_ = cl::CommandQueue::getDefault();
    cl::Kernel kernel_;
    cl::NDRange globalSize_;
    cl::NDRange groupSize_;
    std::vector<cl::Buffer> buffers_;
    std::vector<std::shared_ptr<cl::Image>> images_;
};

class OpenClRuntime final : public Runtime {
public:
    std::unique_ptr<Job> load(const char *kernel, const Workload &workload) override {
        if (!std::exchange(isBuilt_, true))
            program_.build(SUITE_OPTIONS);
        return std::make_unique<OpenClJob>(program_, kernel, workload);
    }

private:
    cl::Program program_{(std::ostringstream() << std::ifstream(SUITE_SOURCE).rdbuf()).str()};
    bool isBuilt_ = false;
};

} // namespace

std::unique_ptr<Runtime> openRuntime() {
    const char *wanted = std::getenv("SUITE_PLATFORM");
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    for (const cl::Platform &platform : platforms) {
        if (wanted == nullptr || platform.getInfo<CL_PLATFORM_NAME>().find(wanted) != std::string::npos) {
            cl::Platform::setDefault(platform);
            return std::make_unique<OpenClRuntime>();
        }
    }
    throw std::runtime_error("there is no such OpenCL platform");
}

} // namespace suite
