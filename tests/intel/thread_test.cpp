// What a hardware thread is given: scratch memory, registers, and a stack for the functions that it calls.
#include "program_test.h"

#include <numeric>

namespace {

class Threads : public ProgramTest {
protected:
    struct Room {
        uint32_t spillBytes, largestGroup;
    };

    Room runCrowded(const char *flags) {
        constexpr uint32_t rounds = 3;
        const auto values = share<uint32_t>(size_t{48} * 20);
        std::iota(values.begin(), values.end(), 0);
        const auto kernel = zello::createKernel(module("threads", flags), "crowded", values.data(), rounds);
        run(kernel, {48, 1, 1}, {20, 1, 1});
        std::vector<uint32_t> expected;
        for (uint32_t item = 0; item < values.size(); ++item) {
            std::array<uint32_t, 160> live{};
            std::iota(live.begin(), live.end(), item);
            for (uint32_t round = 0; round < rounds; ++round)
                for (size_t i = 0; i < live.size(); ++i)
                    live[i] += live[(i + 1) % live.size()] ^ round;
            expected.push_back(std::reduce(live.begin(), live.end(), 0U, std::bit_xor()));
        }
        EXPECT_EQ(copyOf(values), expected) << flags;

        ze_kernel_max_group_size_properties_ext_t most{
            .stype = ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES};
        ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, .pNext = &most};
        CHECK(zeKernelGetProperties(kernel, &properties));
        CHECK(zeKernelSetGroupSize(kernel, most.maxGroupSize, 1, 1));
        EXPECT_EQ(zeKernelSetGroupSize(kernel, most.maxGroupSize + 1, 1, 1),
                  ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
        return {properties.spillMemSize, most.maxGroupSize};
    }
};

TEST_F(Threads, SpillToScratchMemoryOrTakeMoreRegisters) {
    const Room few = runCrowded("-ze-intel-128-GRF-per-thread");
    const Room many = runCrowded("-ze-opt-large-register-file");
    runCrowded("-ze-intel-128-GRF-per-thread");
    EXPECT_GT(few.spillBytes, many.spillBytes);
    // An EU has room for four such threads.
    const ze_device_properties_t gpu = deviceProperties();
    EXPECT_EQ(many.largestGroup, gpu.numEUsPerSubslice * 4 * 16);
}

TEST_F(Threads, GiveCalledFunctionsTheirIdsAndPrintf) {
    for (const uint32_t width : {8U, 5U}) {
        const auto out = share<uint32_t>(size_t{width} * 3 * 4);
        testing::internal::CaptureStdout();
        run(zello::createKernel(module("threads"), "call_for_position", out.data(), 1), {width, 4, 1},
            {3, 1, 1});
        EXPECT_EQ(testing::internal::GetCapturedStdout(), "seventh of 3\n");
        for (uint32_t i = 0; i < out.size(); ++i)
            ASSERT_EQ(out[i], i % width + 10 * (i / width / 3) + 100 * (i / width % 3) + 1000 * width) << i;
    }
}

TEST_F(Threads, ThatPrintTooMuchKeepWholeLinesAndSaySo) {
    const auto kernel = zello::createKernel(module("threads"), "flood");
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    run(kernel, 512);
    std::istringstream output(testing::internal::GetCapturedStdout());
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("some text is lost"));
    size_t lines = 0;
    for (std::string line; std::getline(output, line); ++lines)
        ASSERT_EQ(std::ranges::count(line, ','), 15) << line;
    EXPECT_GT(lines, 20'000);
    EXPECT_LT(lines, 512 * 60);
}

} // namespace
