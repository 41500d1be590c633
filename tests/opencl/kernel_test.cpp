#include "opencl/fixture.h"

namespace {

using testing::Each;
using testing::ElementsAre;
using OpenClKernel = OpenCl;

TEST_F(OpenClKernel, KnowsItsDimensionsAndOffsets) {
    cl::Kernel kernel =
        kernelOf("kernel void k(global int *to) { to[0] = get_work_dim(); to[1] = get_global_id(1); }");
    const cl::Buffer result = bufferOf({0, 0});
    kernel.setArg(0, result);
    queue.enqueueNDRangeKernel(kernel, {0, 9, 0}, {1, 1, 1});
    EXPECT_THAT(contentsOf(result), ElementsAre(3, 9));
    queue.enqueueNDRangeKernel(kernel, {}, {1});
    EXPECT_THAT(contentsOf(result), ElementsAre(1, 0));
}

TEST_F(OpenClKernel, KeepsTheArgumentsOfALaunchThatWaits) {
    cl::Kernel kernel = kernelOf("kernel void k(global int *to, int digit) { *to = *to * 10 + digit; }");
    const cl::Buffer result = bufferOf({0});
    cl::UserEvent gate(context);
    const std::vector<cl::Event> waits{gate};
    kernel.setArg(0, result);
    for (const cl_int digit : {1, 2, 3}) {
        kernel.setArg(1, digit);
        queue.enqueueNDRangeKernel(kernel, {}, {1}, {}, &waits);
    }
    kernel = cl::Kernel();
    gate.setStatus(CL_COMPLETE);
    EXPECT_THAT(contentsOf(result), ElementsAre(123));
}

TEST_F(OpenClKernel, TakesAsManyBytesOfArgumentsAsTheDeviceSays) {
    const size_t count = std::min<size_t>(device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>(), 4096) / 8 - 1;
    std::string parameters, sum = "0";
    for (size_t i = 1; i <= count; ++i) {
        parameters += ", long a" + std::to_string(i);
        sum += " + a" + std::to_string(i);
    }
    cl::Kernel kernel = kernelOf("kernel void k(global int *to" + parameters + ") { *to = " + sum + "; }");
    const cl::Buffer result = bufferOf({0});
    kernel.setArg(0, result);
    for (cl_uint i = 1; i <= count; ++i)
        kernel.setArg(i, cl_long{i});
    queue.enqueueNDRangeKernel(kernel, {}, {1});
    EXPECT_THAT(contentsOf(result), ElementsAre(count * (count + 1) / 2));
}

TEST_F(OpenClKernel, TakesSmallArgumentsBetweenLargeOnes) {
    cl::Kernel kernel = kernelOf(R"(
        typedef struct { char c; long l; } Pair;
        kernel void k(char a, global int *to, short b, int3 c, char d, Pair e, char f, local int *g) {
            *g = f;
            to[0] = a, to[1] = b, to[2] = c.z, to[3] = d, to[4] = e.l, to[5] = *g;
        })");
    struct Pair {
        cl_char c;
        cl_long l;
    };
    const cl::Buffer result = bufferOf(std::vector<cl_int>(6));
    cl::KernelFunctor<cl_char, cl::Buffer, cl_short, cl_int3, cl_char, Pair, cl_char, cl::LocalSpaceArg>{
        kernel}({queue, cl::NDRange(1)}, 1, result, 2, {{0, 0, 3}}, 4, {0, 5}, 6, cl::Local(4));
    EXPECT_EQ(contentsOf(result), counting(6, 1));
}

TEST_F(OpenClKernel, TakesEachByteOfAStructureWithVectorsOfThree) {
    for (const char *options : {"", "-cl-opt-disable"}) {
        cl::Kernel kernel = kernelOf(R"(
            typedef union { int3 three; int all[4]; } Either;
            typedef struct { int3 rows[3]; Either either; } Whole;
            kernel void k(Whole whole, global int *to) {
                vstore3(whole.rows[2], 0, to);
                to[3] = whole.either.all[3];
            })",
                                     options);
        const cl::Buffer result = bufferOf(std::vector<cl_int>(4));
        kernel.setArg(0, 64, counting(16).data());
        kernel.setArg(1, result);
        queue.enqueueNDRangeKernel(kernel, {}, {1});
        EXPECT_THAT(contentsOf(result), ElementsAre(8, 9, 10, 15)) << options;
    }
}

TEST_F(OpenClKernel, ComparesPairsOfHalves) {
    cl::Kernel kernel = kernelOf(R"(
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half2 *all) { all[0] = as_half2(all[1] == all[2]); })");
    const cl::Buffer halves = bufferOf({0, 0x3c00'4000, 0x4200'4000});
    kernel.setArg(0, halves);
    queue.enqueueNDRangeKernel(kernel, {}, {1});
    EXPECT_EQ(contentsOf(halves)[0], 0x0000'ffff);
}

// Programs lend what malloc() or NumPy gave them, whatever type their kernels use.
TEST_F(OpenClKernel, UsesLentMemoryThatIsLessAlignedThanItsVectors) {
    constexpr size_t count = 4096;
    std::vector<cl_int16> room(count + 1);
    for (const char *type : {"int4", "int8", "int16"}) {
        cl::Kernel kernel = kernelOf(std::string("kernel void k(global ") + type +
                                     " *all) { all[get_global_id(0)] += all[0].x * 0 + 1; }");
        std::ranges::fill(room, cl_int16{});
        const size_t bytes = count * std::stoul(type + 3) * sizeof(cl_int);
        const cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, bytes, &room[0].s[1]);
        kernel.setArg(0, buffer);
        queue.enqueueNDRangeKernel(kernel, {}, {count - 1}, {1});
        queue.enqueueNDRangeKernel(kernel, {count - 1}, {1});
        EXPECT_THAT(contentsOf(buffer), Each(1)) << type;
    }
}

TEST_F(OpenClKernel, SamplesAnImage) {
    cl::Kernel kernel = kernelOf(R"(kernel void k(image2d_t image, sampler_t sampler, global int *to) {
        *to = round(read_imagef(image, sampler, (float2)(1, 0.5f)).x * 255); })");
    std::array<cl_uchar, 2> texels{10, 30};
    const cl::Image2D image(context, CL_MEM_COPY_HOST_PTR, {CL_R, CL_UNORM_INT8}, 2, 1, 0, texels.data());
    const cl::Sampler sampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
    const cl::Buffer result = bufferOf({0});
    EXPECT_EQ(clSetKernelArg(kernel(), 1, sizeof(cl_sampler), nullptr), CL_INVALID_SAMPLER);
    EXPECT_EQ(codeOf([&] { kernel.setArg(0, result); }), CL_INVALID_MEM_OBJECT);
    cl::KernelFunctor<cl::Image2D, cl::Sampler, cl::Buffer>{kernel}({queue, cl::NDRange(1)}, image, sampler,
                                                                    result);
    EXPECT_THAT(contentsOf(result), ElementsAre(20));
}

TEST_F(OpenClKernel, DoesNotRunWithABadRangeOrArgument) {
    cl::Kernel kernel = kernelOf("kernel void k(global int *to) { *to = 1; }");
    const auto launch = [&](const cl::NDRange &group) {
        return codeOf([&] { queue.enqueueNDRangeKernel(kernel, {}, {6}, group); });
    };
    EXPECT_EQ(launch({2}), CL_INVALID_KERNEL_ARGS);
    kernel.setArg(0, bufferOf({0}));
    EXPECT_EQ(launch({2}), CL_INVALID_KERNEL_ARGS);
    EXPECT_THAT(takeSentence(), testing::HasSubstr("released"));
    const cl::Buffer result = bufferOf({0});
    kernel.setArg(0, result);
    EXPECT_EQ(launch({4}), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT_THAT(contentsOf(result), ElementsAre(0));
}

} // namespace
