// Tiled products with joint_matrix and with ESIMD, beside plain loops. scripts/check-matrices runs this.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

#include <cstdio>
#include <random>

namespace {

namespace esimd = sycl::ext::intel::esimd;
namespace matrix = sycl::ext::oneapi::experimental::matrix;
using sycl::half;
using sycl::ext::oneapi::bfloat16;
using Precision = esimd::xmx::dpas_argument_type;

constexpr int rows = 16, columns = 64, depth = 128, tileRows = 8;

/// c += a x b, with small integers, so that each sum is exact in any order.
template <typename Factor, typename Sum>
class Product {
public:
    explicit Product(sycl::queue &queue, int lowest = -99, int highest = 99) : queue_(queue) {
        std::minstd_rand random(1);
        const auto make = [&]<typename T>(T *&values, int count) {
            values = sycl::aligned_alloc_shared<T>(64, count, queue);
            for (int i = 0; i < count; ++i)
                values[i] = static_cast<float>(std::uniform_int_distribution(lowest, highest)(random));
        };
        make(a, rows * depth);
        make(b, depth * columns);
        make(c, rows * columns);
        expected_.assign(c, c + rows * columns);
        for (int i = 0; i < rows * columns; ++i)
            for (int k = 0; k < depth; ++k)
                expected_[i] += static_cast<Sum>(a[i / columns * depth + k]) *
                                static_cast<Sum>(b[k * columns + i % columns]);
    }
    Product(const Product &) = delete;
    Product &operator=(const Product &) = delete;
    ~Product() {
        for (void *memory : std::initializer_list<void *>{a, b, c})
            sycl::free(memory, queue_);
    }

    /// Puts `count` successive rows of a column next to each other, as the matrix units take them.
    void interleaveB(int count) {
        const std::vector plain(b, b + depth * columns);
        for (int k = 0; k < depth; ++k)
            for (int column = 0; column < columns; ++column)
                b[(k / count * columns + column) * count + k % count] = plain[k * columns + column];
    }

    bool isRight() {
        queue_.wait_and_throw();
        return std::equal(expected_.begin(), expected_.end(), c);
    }

    Factor *a, *b;
    Sum *c;

private:
    sycl::queue &queue_;
    std::vector<Sum> expected_;
};

template <typename T>
auto global(T *pointer) {
    return sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::no>(
        pointer);
}

template <int Lanes, typename Factor, typename Sum, matrix::layout LayoutOfB, typename Element = Factor>
bool jointMatrix(sycl::queue &queue) {
    static constexpr int step = 32 / sizeof(Factor);
    constexpr int packed = LayoutOfB == matrix::layout::ext_intel_packed ? 4 / sizeof(Factor) : 1;
    Product<Factor, Sum> product(queue);
    product.interleaveB(packed);
    queue.parallel_for(
        sycl::nd_range<2>({rows / tileRows, columns}, {1, 2 * Lanes}),
        [a = product.a, b = product.b,
         c = product.c](sycl::nd_item<2> item) [[sycl::reqd_sub_group_size(Lanes)]] {
            const sycl::sub_group group = item.get_sub_group();
            const size_t top = item.get_global_id(0) * tileRows, left = item.get_global_id(1) / Lanes * Lanes;
            matrix::joint_matrix<sycl::sub_group, Element, matrix::use::a, tileRows, step,
                                 matrix::layout::row_major>
                x;
            matrix::joint_matrix<sycl::sub_group, Element, matrix::use::b, step, Lanes, LayoutOfB> y;
            matrix::joint_matrix<sycl::sub_group, Sum, matrix::use::accumulator, tileRows, Lanes> sum;
            const auto tile = global(c + top * columns + left);
            matrix::joint_matrix_load(group, sum, tile, columns, matrix::layout::row_major);
            for (int k = 0; k < depth; k += step) {
                matrix::joint_matrix_load(group, x, global(a + top * depth + k), depth);
                matrix::joint_matrix_load(group, y, global(b + k * columns + left * packed),
                                          columns * packed);
                matrix::joint_matrix_mad(group, sum, x, y, sum);
            }
            matrix::joint_matrix_store(group, sum, tile, columns, matrix::layout::row_major);
        });
    return product.isRight();
}

/// Squeezes bytes into `bits` each, in place.
void narrow(int8_t *values, int count, int bits) {
    for (int i = 0; i < count; ++i) {
        const int shift = i * bits % 8, value = (values[i] & ((1 << bits) - 1)) << shift;
        values[i * bits / 8] = static_cast<int8_t>(shift == 0 ? value : values[i * bits / 8] | value);
    }
}

/// With `Split`, two threads each load half of the rows of a, for dpasw.
template <int Lanes, Precision OfA, int BitsOfA, Precision OfB, int BitsOfB, bool Split = false>
bool explicitIntegers(sycl::queue &queue) {
    constexpr int step = std::max(BitsOfA, BitsOfB) == 8 ? 32 : 64,
                  range = 1 << (std::min(BitsOfA, BitsOfB) - 1);
    constexpr int wordsOfA = step * BitsOfA / 32, wordsOfB = step * BitsOfB / 32, ownRows = Split ? 4 : 8;
    Product<int8_t, int> product(queue, -range, range - 1);
    product.interleaveB(32 / BitsOfB);
    narrow(product.a, rows * depth, BitsOfA);
    narrow(product.b, depth * columns, BitsOfB);
    queue.parallel_for(
        sycl::nd_range<2>({rows / tileRows, columns / Lanes}, {1, 2}),
        [a = reinterpret_cast<int *>(product.a), b = reinterpret_cast<int *>(product.b),
         c = product.c](sycl::nd_item<2> item) SYCL_ESIMD_KERNEL {
            const size_t top = item.get_global_id(0) * tileRows, left = item.get_global_id(1) * Lanes;
            const size_t own = top + (Split ? ownRows * item.get_local_id(1) : 0);
            esimd::simd<int, tileRows * Lanes> sum = 0;
            for (int k = 0; k < depth / step; ++k) {
                esimd::simd<int, ownRows * wordsOfA> x;
                esimd::simd<int, wordsOfB * Lanes> y;
                for (int i = 0; i < ownRows; ++i)
                    x.template select<wordsOfA, 1>(i * wordsOfA) =
                        esimd::simd<int, wordsOfA>(a + ((own + i) * (depth / step) + k) * wordsOfA);
                for (int i = 0; i < wordsOfB; ++i)
                    y.template select<Lanes, 1>(i * Lanes) =
                        esimd::simd<int, Lanes>(b + (k * wordsOfB + i) * columns + left);
                if constexpr (Split)
                    sum = esimd::xmx::dpasw<8, tileRows, int, int, int, OfB, OfA>(sum, y, x);
                else
                    sum = esimd::xmx::dpas<8, tileRows, int, int, int, int, OfB, OfA>(sum, y, x);
            }
            for (int i = 0; i < tileRows; ++i) {
                int *row = c + (top + i) * columns + left;
                (esimd::simd<int, Lanes>(row) + sum.template select<Lanes, 1>(i * Lanes)).copy_to(row);
            }
        });
    return product.isRight();
}

bool explicitBlocks(sycl::queue &queue) {
    Product<half, float> product(queue);
    queue.parallel_for(
        sycl::nd_range<2>({rows / tileRows, columns / 16}, {1, 2}),
        [a = product.a, b = product.b, c = product.c](sycl::nd_item<2> item) SYCL_ESIMD_KERNEL {
            const int top = item.get_global_id(0) * tileRows, left = item.get_global_id(1) * 16;
            // These functions take each size less one.
            constexpr unsigned widthOfA = 2 * depth - 1, widthOfB = 2 * columns - 1,
                               widthOfC = 4 * columns - 1;
            auto sum = esimd::load_2d<float, 16, tileRows>(c, widthOfC, rows - 1, widthOfC, left, top);
            for (int k = 0; k < depth; k += 16) {
                const auto x = esimd::load_2d<half, 16, tileRows>(a, widthOfA, rows - 1, widthOfA, k, top);
                const auto y =
                    esimd::load_2d<half, 16, 16, 1, false, true>(b, widthOfB, depth - 1, widthOfB, left, k);
                sum = esimd::xmx::dpas<8, tileRows, float>(sum, y, x);
            }
            esimd::store_2d<float, 16, tileRows>(c, widthOfC, rows - 1, widthOfC, left, top, sum);
        });
    return product.isRight();
}

bool isAlchemist(sycl::device device) {
    using enum sycl::ext::oneapi::experimental::architecture;
    return device.ext_oneapi_architecture_is(intel_gpu_acm_g10) ||
           device.ext_oneapi_architecture_is(intel_gpu_acm_g11) ||
           device.ext_oneapi_architecture_is(intel_gpu_acm_g12);
}

template <int Lanes>
int countFailures(sycl::queue &queue) {
    using enum matrix::layout;
    using enum Precision;
    int failures = 0;
    const auto check = [&](const char *name, bool (*test)(sycl::queue &)) {
        const bool right = test(queue);
        std::printf("%-40s %s\n", name, right ? "right" : "WRONG");
        std::fflush(stdout);
        failures += right ? 0 : 1;
    };
    check("joint_matrix, half", jointMatrix<Lanes, half, float, ext_intel_packed>);
    check("joint_matrix, bfloat16", jointMatrix<Lanes, bfloat16, float, ext_intel_packed>);
    check("joint_matrix, int8", jointMatrix<Lanes, int8_t, int, ext_intel_packed>);
    check("joint_matrix, half, b by rows", jointMatrix<Lanes, half, float, row_major>);
    check("ESIMD, int8", explicitIntegers<Lanes, s8, 8, s8, 8>);
    check("ESIMD, int4 by int8", explicitIntegers<Lanes, s4, 4, s8, 8>);
    check("ESIMD, int8 by int2", explicitIntegers<Lanes, s8, 8, s2, 2>);
    check("ESIMD, int2 by int4", explicitIntegers<Lanes, s2, 2, s4, 4>);
    if constexpr (Lanes == 8) {
        if (isAlchemist(queue.get_device()))
            check("ESIMD, int8 with dpasw", explicitIntegers<Lanes, s8, 8, s8, 8, true>);
    } else {
        check("joint_matrix, tf32", jointMatrix<Lanes, float, float, row_major, matrix::precision::tf32>);
        check("ESIMD, half in 2D blocks", explicitBlocks);
    }
    return failures;
}

} // namespace

int main() {
    sycl::queue queue(sycl::gpu_selector_v);
    const auto sizes = queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
    return (std::ranges::min(sizes) == 8 ? countFailures<8>(queue) : countFailures<16>(queue)) == 0 ? 0 : 1;
}
