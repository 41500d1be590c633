#include "device_test.h"
#include "reference_kernels.h"

#include <nadir/nadir.h>

#include <random>

namespace {

class RandomKernels : public DeviceTest {
protected:
    void expectWhatCppComputes(const char *moduleName, const char *flags) {
        using Size = ReferenceKernel::Size;
        constexpr Size groupCount{2, 2};
        std::mt19937 random(1);
        const auto in = share<uint32_t>(1024);
        std::ranges::generate(in, random);
        for (const ReferenceKernel &reference : referenceKernels()) {
            for (const Size size : {Size{32, 2}, Size{16, 1}, Size{21, 1}, Size{5, 3}, Size{1, 1}}) {
                const auto a = static_cast<uint32_t>(random() % 40);
                const auto b = static_cast<uint32_t>(random());
                std::vector<uint32_t> expected(size_t{4} * size[0] * size[1] * groupCount[0] * groupCount[1],
                                               9);
                const auto out = share(expected);
                reference.run(size, groupCount, expected.data(), in.data(), a, b);
                run(zello::createKernel(module(moduleName, flags), reference.name, out.data(), in.data(), a,
                                        b),
                    {size[0], size[1], 1}, {groupCount[0], groupCount[1], 1});
                EXPECT_TRUE(std::ranges::equal(out, expected))
                    << reference.name << " in groups of " << size[0] << " x " << size[1];
            }
        }
    }
};

TEST_F(RandomKernels, AreRightWhenVectorized) {
    expectWhatCppComputes("random", "");
}

TEST_F(RandomKernels, AreRightInOneLane) {
    expectWhatCppComputes("random", NADIR_BUILD_FLAG_ONE_LANE);
}

TEST_F(RandomKernels, AreRightFromUnoptimizedSpirv) {
    expectWhatCppComputes("random_unoptimized", "");
}

} // namespace
