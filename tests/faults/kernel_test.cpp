// The files in kernels/.

#include "fault_test.h"

namespace {

/// From the first line of a file.
struct Launch {
    std::string name;
    uint32_t groupSize;
    uint32_t groups;
    uint32_t n;
};

std::vector<Launch> launches() {
    return {
#include "launches.inc"
    };
}

/// What Nadir's own compiler promises beyond OpenCL, and docs/intel-compiler.md lists as missing.
constexpr std::pair<std::string_view, const char *> intelsLimits[]{
    {"early_return", "before Xe-HPC, a barrier waits for threads that have ended"},
    {"lock_in_callee", "the lanes of a thread on an Intel GPU cannot wait for each other"},
    {"spin_lock", "the lanes of a thread on an Intel GPU cannot wait for each other"},
    {"meetings_in_calls", "Intel's compiler crashes on a barrier in a recursive function"},
    {"rival_meetings", "Intel's compiler crashes on a barrier in a recursive function"},
    {"merged_loops_with_return", "Intel's compiler does not take merged loops apart"},
    {"threaded_loops", "Intel's compiler does not join threaded loops"},
};

class PairTest : public FaultTest {
protected:
    void expectSameWordsFrom(ze_module_handle_t pair, const Launch &launch) {
        const auto in = shareRandom<uint32_t>(bufferWords);
        const auto expected = wordsFrom(pair, "expect", in, launch.n, launch.groupSize, launch.groups);
        expectSameWords(wordsFrom(pair, "k", in, launch.n, launch.groupSize, launch.groups), expected);
    }
};

class UnoptimizedKernels : public PairTest {
protected:
    void expectSameWordsFrom(const std::string &name) {
        const std::vector<Launch> all = launches();
        PairTest::expectSameWordsFrom(module("faults/fault_" + name, "-ze-opt-disable"),
                                      *std::ranges::find(all, name, &Launch::name));
    }
};

TEST_F(UnoptimizedKernels, EndTheRoundsOfALoopTogether) {
    expectSameWordsFrom("leader_ends_round");
}

TEST_F(UnoptimizedKernels, LeaveAStructureThatTheyPassByValue) {
    expectSameWordsFrom("changed_parameter");
}

class KernelPairs : public PairTest, public testing::WithParamInterface<std::tuple<Launch, Lanes>> {};

TEST_P(KernelPairs, LeaveTheSameWords) {
    const auto &[launch, lanes] = GetParam();
    skipIf(launch.name == "double_forces" && isNvidia(), "its reference requires sub-groups of 16");
    for (const auto &[name, reason] : intelsLimits)
        skipIf(name == launch.name && isIntelGpu(), reason);
    expectSameWordsFrom(load(launch.name, lanes), launch);
}

INSTANTIATE_TEST_SUITE_P(Faults, KernelPairs,
                         testing::Combine(testing::ValuesIn(launches()),
                                          testing::Values(Lanes::Vectorized, Lanes::One)),
                         [](const auto &test) {
                             return std::get<Launch>(test.param).name + "_" +
                                    nameOf(std::get<Lanes>(test.param));
                         });

class Kernels : public FaultTestInLanes {};

TEST_P(Kernels, ASubGroupBarrierAloneGivesSubGroupsOf32) {
    skipIf(GetParam() == Lanes::One, "the kernels need sub-groups of 32, and do not require them");
    skipIf(isIntelGpu(), "Intel's compiler chooses the sub-group size");
    for (const char *name : {"barrier_only", "also_asks_size"}) {
        const auto out = share<int>(2, 32);
        out[0] = 0;
        run(zello::createKernel(load("warp_tail"), name, out.data()), {64, 1, 1}, {1, 1, 1});
        EXPECT_THAT(copyOf(out), testing::Each(32)) << name;
    }
}

TEST_P(Kernels, AGuardedLoadStaysWithinItsMapping) {
    // The second half of the reservation stays unmapped. The context frees it all.
    size_t page = 0;
    CHECK(zeVirtualMemQueryPageSize(context, device, 1 << 16, &page));
    const size_t mapped = std::max<size_t>(page, 1 << 16);
    void *start = nullptr;
    CHECK(zeVirtualMemReserve(context, nullptr, 2 * mapped, &start));
    ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = mapped};
    ze_physical_mem_handle_t memory = nullptr;
    CHECK(zePhysicalMemCreate(context, device, &desc, &memory));
    CHECK(zeVirtualMemMap(context, start, mapped, memory, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));

    constexpr size_t stride = 33;
    const auto values = shareRandom<uint32_t>(64 * stride);
    auto *end = reinterpret_cast<uint32_t *>(static_cast<char *>(start) + mapped);
    CHECK(zeCommandListAppendMemoryCopy(direct, end - values.size(), values.data(), values.size_bytes(),
                                        nullptr, 0, nullptr));
    const auto out = share<uint32_t>(size_t{4} * 64);
    // The vector of the first idle work-item lies beyond the end, or across it.
    for (const size_t n : {1, 7, 15, 17, 31, 63}) {
        for (size_t spare = 0; spare < stride; ++spare) {
            const auto in = values.last((n - 1) * stride + 4 + spare);
            std::vector<uint32_t> expected(out.size());
            for (size_t i = 0; i < 4 * n; ++i)
                expected[i] = in[i / 4 * stride + i % 4];
            std::ranges::fill(out, 0);
            run(zello::createKernel(load("guarded_load"), "k", out.data(), end - in.size(),
                                    static_cast<uint32_t>(n)),
                {64, 1, 1}, {1, 1, 1});
            expectSameWords(out, expected);
        }
    }
}

TEST_P(Kernels, OneWithManyRegistersMultipliesMatrices) {
    constexpr size_t n = 256;
    // Small whole numbers, whose sums are exact in any order.
    const auto a = share<float>(n * n);
    const auto b = share<float>(n * n);
    for (const auto &matrix : {a, b})
        std::ranges::generate(matrix, [&] { return static_cast<float>(random() % 16); });
    const auto c = allocate<std::array<float, 8>>(ZE_MEMORY_TYPE_SHARED, n * n / 8);
    run(zello::createKernel(load("many_registers"), "gemm", a.data(), b.data(), c.get(), int{n}), {16, 16, 1},
        {n / 128, n / 128, 1});
    for (size_t i = 0; i < n * n; i += 7) {
        float sum = 0;
        for (size_t k = 0; k < n; ++k)
            sum += a[i / n * n + k] * b[k * n + i % n];
        ASSERT_EQ(c[i / 8][i % 8], sum) << i;
    }
}

RUN_IN_BOTH_WAYS(Kernels);

} // namespace
