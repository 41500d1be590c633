#include "features.h"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <fstream>
#include <sstream>

namespace {

using features::Words;

class OpenCl {
public:
    static cl::Buffer allocate(size_t words) { return {CL_MEM_READ_WRITE, 4 * words}; }
    void finish() const { first_.finish(); }

    void write(const cl::Buffer &to, const Words &from) const {
        first_.enqueueWriteBuffer(to, CL_FALSE, 0, 4 * from.size(), from.data());
    }

    void read(Words &to, const cl::Buffer &from) const {
        first_.enqueueReadBuffer(from, CL_FALSE, 0, 4 * to.size(), to.data());
    }

    void copy(const cl::Buffer &to, const cl::Buffer &from, size_t words) const {
        first_.enqueueCopyBuffer(from, to, 0, 0, 4 * words);
    }

    void fill(const cl::Buffer &to, uint32_t word, size_t words) const {
        first_.enqueueFillBuffer(to, word, 0, 4 * words);
    }

    void copyRegion(const cl::Buffer &to, const cl::Buffer &from, size_t width, size_t height,
                    size_t pitch) const {
        first_.enqueueCopyBufferRect(from, to, Point{}, Point{}, Point{4 * width, height, 1}, 4 * pitch, 0,
                                     4 * pitch, 0);
    }

    static cl::Image2D createImage(size_t side) {
        return {cl::Context::getDefault(), CL_MEM_READ_WRITE, cl::ImageFormat(CL_RGBA, CL_UNORM_INT8), side,
                side};
    }

    void writeImage(const cl::Image2D &to, size_t side, const Words &from) const {
        first_.enqueueWriteImage(to, CL_FALSE, Point{}, Point{side, side, 1}, 0, 0, from.data());
    }

    void readImage(Words &to, const cl::Image2D &from, size_t side) const {
        first_.enqueueReadImage(from, CL_FALSE, Point{}, Point{side, side, 1}, 0, 0, to.data());
    }

    void bind(const cl::Buffer &words, uint32_t items) {
        kernel_.setArg(0, words);
        items_ = items;
    }

    void launch() const { launchOn(first_, nullptr, nullptr); }

    void launchAndWaitForEvent() const {
        cl::Event done;
        launchOn(first_, nullptr, &done);
        done.wait();
    }

    void alternateQueues() const {
        std::vector<cl::Event> last;
        for (uint32_t i = 0; i < features::hops; ++i) {
            const cl::CommandQueue &queue = i % 2 == 0 ? second_ : first_;
            cl::Event done;
            launchOn(queue, &last, &done);
            queue.flush();
            last = {done};
        }
    }

private:
    using Point = std::array<size_t, 3>;

    static cl::Program build() {
        cl::Program program((std::ostringstream() << std::ifstream(KERNEL_SOURCE).rdbuf()).str());
        program.build();
        return program;
    }

    void launchOn(const cl::CommandQueue &queue, const std::vector<cl::Event> *waits, cl::Event *done) const {
        queue.enqueueNDRangeKernel(kernel_, cl::NullRange, items_, features::groupSize, waits, done);
    }

    cl::CommandQueue first_{cl::Context::getDefault()};
    cl::CommandQueue second_{cl::Context::getDefault()};
    cl::Kernel kernel_{build(), "increment"};
    size_t items_ = 0;
};

} // namespace

int main(int count, char **values) {
    return features::run<OpenCl>(count, values);
}
