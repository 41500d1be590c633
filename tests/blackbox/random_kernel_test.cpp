#include "device_test.h"
#include "reference_kernels.h"

#include <nadir/nadir.h>

#include <random>

namespace {

class RandomKernels : public DeviceTest {
protected:
    using Size = ReferenceKernel::Size;

    struct Shape {
        Size size;
        Size count{2, 2};
        /// The host then runs code that knows nothing of the launch.
        bool isIndirect = false;
    };

    /// The host compiles a kernel for each, so each kernel gets only some.
    std::vector<Shape> shapesFor(size_t number) const {
        std::vector<Shape> shapes{{{32, 2}}, {{21, 1}}, {{5, 3}},  {{16, 1}},
                                  {{1, 1}},  {{3, 5}},  {{64, 2}}, {{8, 4}}};
        if (isHost())
            shapes.insert(shapes.end(), {{{5, 3}, {10, 7}},
                                         {{16, 2}, {9, 4}},
                                         {{64, 2}, {3, 3}},
                                         {{1, 1}, {275, 4}},
                                         {{32, 2}, {2, 2}, true},
                                         {{7, 3}, {2, 2}, true}});
        return {shapes[number % shapes.size()], shapes[(number + 4) % shapes.size()],
                shapes[(number + 9) % shapes.size()]};
    }

    void launch(ze_kernel_handle_t kernel, const Shape &shape) {
        const auto &[size, count, isIndirect] = shape;
        if (!isIndirect) {
            run(kernel, {size[0], size[1], 1}, {count[0], count[1], 1});
            return;
        }
        CHECK(zeKernelSetGroupSize(kernel, size[0], size[1], 1));
        const auto groups = share<ze_group_count_t>(1, {count[0], count[1], 1});
        CHECK(zeCommandListAppendLaunchKernelIndirect(direct, kernel, groups.data(), nullptr, 0, nullptr));
    }

    void expectWhatCppComputes(const char *moduleName, const char *flags) {
        std::mt19937 random(1);
        const auto in = share<uint32_t>(1300);
        std::ranges::generate(in, random);
        for (size_t number = 0; const ReferenceKernel &reference : referenceKernels()) {
            for (const Shape &shape : shapesFor(number++)) {
                const auto &[size, count, isIndirect] = shape;
                const auto a = static_cast<uint32_t>(random() % 40);
                const auto b = static_cast<uint32_t>(random());
                std::vector<uint32_t> expected(size_t{4} * size[0] * size[1] * count[0] * count[1], 9);
                const auto out = share(expected);
                reference.run(size, count, expected.data(), in.data(), a, b);
                launch(zello::createKernel(module(moduleName, flags), reference.name, out.data(), in.data(),
                                           a, b),
                       shape);
                EXPECT_TRUE(std::ranges::equal(out, expected))
                    << reference.name << " in " << count[0] << " x " << count[1] << " groups of " << size[0]
                    << " x " << size[1];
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
