// The first device of the first platform, through the system's OpenCL loader.
#pragma once

#include "opencl/bindings.h"

#include <gmock/gmock.h>

#include <mutex>
#include <numeric>

class OpenCl : public testing::Test {
protected:
    /// The code with which `call` fails.
    static cl_int codeOf(const std::function<void()> &call) {
        try {
            call();
            return CL_SUCCESS;
        } catch (const cl::Error &error) {
            return error.err();
        }
    }

    static cl_int statusOf(const cl::Event &event) {
        return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    }

    static std::vector<cl_int> counting(size_t count, cl_int first = 0) {
        std::vector<cl_int> numbers(count);
        std::iota(numbers.begin(), numbers.end(), first);
        return numbers;
    }

    /// Its kernel is named "k".
    cl::Kernel kernelOf(const std::string &source, const char *options = "") const {
        const cl::Program program(context, source);
        program.build(options);
        return {program, "k"};
    }

    cl::Buffer bufferOf(std::vector<cl_int> numbers) const {
        return {context, CL_MEM_COPY_HOST_PTR, numbers.size() * sizeof(cl_int), numbers.data()};
    }

    std::vector<cl_int> contentsOf(const cl::Buffer &buffer) const {
        std::vector<cl_int> numbers(buffer.getInfo<CL_MEM_SIZE>() / sizeof(cl_int));
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, numbers.size() * sizeof(cl_int), numbers.data());
        return numbers;
    }

    /// The latest that the context's callback has got. An empty string if it has got none since the last
    /// call.
    std::string takeSentence() {
        const std::lock_guard lock(mutex_);
        return std::exchange(sentence_, {});
    }

    static void noteSentence(const char *sentence, const void *, size_t, void *test) {
        auto &self = *static_cast<OpenCl *>(test);
        const std::lock_guard lock(self.mutex_);
        self.sentence_ = sentence;
    }

private:
    std::mutex mutex_;
    std::string sentence_;

protected:
    cl::Device device = firstDevice();
    cl::Context context{device, nullptr, noteSentence, this};
    cl::CommandQueue queue{context, device};
};
