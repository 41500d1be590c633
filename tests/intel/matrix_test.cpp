// Products on the matrix units, beside plain loops. These tests also run on Intel's driver.
#include "language/language_test.h"

#include <nadir/intel_extensions.h>

#include <bit>
#include <functional>
#include <memory>
#include <random>

namespace {

/// How small integers are stored, and which a test uses. All their sums are exact, in any order.
struct Format {
    unsigned bits;
    int lowest, highest;
    uint32_t (*encode)(int value);
};

uint32_t asInteger(int value) {
    return static_cast<uint32_t>(value);
}
uint32_t asFloat(int value) {
    return std::bit_cast<uint32_t>(static_cast<float>(value));
}
uint32_t asHalf(int value) {
    const uint32_t single = asFloat(value);
    return value == 0 ? 0 : (single >> 31 << 15) | (((single & 0x7fffffff) >> 13) - ((127 - 15) << 10));
}
uint32_t asBfloat(int value) {
    return asFloat(value) >> 16;
}

constexpr Format i4{4, -8, 7, asInteger}, u4{4, 0, 15, asInteger}, i8{8, -128, 127, asInteger},
    u8{8, 0, 255, asInteger}, i32{32, -999, 999, asInteger}, f16{16, -99, 99, asHalf},
    bf16{16, -99, 99, asBfloat}, f32{32, -999, 999, asFloat};

struct Matrix {
    int &at(size_t row, size_t column) { return values[row * columns + column]; }
    int at(size_t row, size_t column) const { return values[row * columns + column]; }

    Format format;
    uint32_t rows, columns;
    std::vector<int> values;
};

/// The index of an element in memory.
using Layout = std::function<size_t(size_t row, size_t column)>;

class Matrices : public LanguageTest {
protected:
    void SetUp() override {
        ze_intel_device_module_dp_exp_properties_t products{
            .stype = ZE_STRUCTURE_INTEL_DEVICE_MODULE_DP_EXP_PROPERTIES};
        ze_device_module_properties_t modules{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                                              .pNext = &products};
        CHECK(zeDeviceGetModuleProperties(device, &modules));
        skipIf((products.flags & ZE_INTEL_DEVICE_MODULE_EXP_FLAG_DPAS) == 0,
               "the device has no matrix units");
        const std::string source = (std::ostringstream() << std::ifstream(MATRIX_KERNELS).rdbuf()).str();
        // Each further test takes the binary, as compiling takes longest.
        static std::string binary;
        built_ = std::make_unique<Outcome>(
            binary.empty() ? build({source + '\0'}, openCl, ("-DLANES=" + std::to_string(lanes)).c_str())
                           : build({binary}, ZE_MODULE_FORMAT_NATIVE));
        ASSERT_EQ(built_->result, ZE_RESULT_SUCCESS) << built_->log;
        binary = nativeBinaryOf(built_->module);
    }

    Matrix random(const Format &format, uint32_t rows, uint32_t columns) {
        Matrix matrix{format, rows, columns, std::vector<int>(size_t{rows} * columns)};
        for (int &value : matrix.values)
            value = std::uniform_int_distribution(format.lowest, format.highest)(random_);
        return matrix;
    }

    static Matrix multiplyAdd(const Matrix &a, const Matrix &b, Matrix c) {
        for (size_t row = 0; row < c.rows; ++row)
            for (size_t column = 0; column < c.columns; ++column)
                for (size_t k = 0; k < a.columns; ++k)
                    c.at(row, column) += a.at(row, k) * b.at(k, column);
        return c;
    }

    /// What the matrix does not cover holds junk, which must neither be read nor changed.
    static std::vector<uint32_t> pack(const Matrix &matrix, const Layout &layout) {
        std::vector<uint32_t> words(10240, 0x45454545);
        const unsigned bits = matrix.format.bits;
        for (size_t row = 0; row < matrix.rows; ++row)
            for (size_t column = 0; column < matrix.columns; ++column) {
                const size_t position = layout(row, column) * bits;
                const uint32_t mask = ~0U >> (32 - bits) << position % 32;
                uint32_t &word = words.at(position / 32);
                word =
                    (word & ~mask) | ((matrix.format.encode(matrix.at(row, column)) << position % 32) & mask);
            }
        return words;
    }

    static Layout byRows(size_t stride) {
        return [=](size_t row, size_t column) { return row * stride + column; };
    }

    /// Of a kernel whose sub-groups take that many rows each.
    void expectProduct(const char *name, uint32_t rowsPerTile, const Format &left, const Format &right,
                       const Format &sums) {
        constexpr uint32_t rows = 16, columns = 32, steps = 3;
        const uint32_t perWord = 32 / right.bits, depth = steps * 8 * perWord;
        const Matrix a = random(left, rows, depth), b = random(right, depth, columns),
                     c = random(sums, rows, columns);
        const auto packed = [&](size_t k, size_t column) {
            return (k / perWord * columns + column) * perWord + k % perWord;
        };
        const auto out = share(pack(c, byRows(columns)));
        run(zello::createKernel(built_->module, name, share(pack(a, byRows(depth))).data(),
                                share(pack(b, packed)).data(), out.data(), columns, steps),
            {2 * lanes, 1, 1}, {columns / 2 / lanes, rows / rowsPerTile, 1});
        EXPECT_EQ(copyOf(out), pack(multiplyAdd(a, b, c), byRows(columns))) << name;
    }

    void expectProductOfBlocks(const char *name, const Format &factors, const Format &sums, bool transposed) {
        constexpr uint32_t rows = 21, columns = 68, depth = 76, pitch = 512;
        const uint32_t stride = pitch * 8 / factors.bits;
        const Matrix a = random(factors, rows, depth), b = random(factors, depth, columns),
                     c = random(sums, rows, columns);
        const Layout byColumns = [&](size_t k, size_t column) { return column * stride + k; };
        const auto out = share(pack(c, byRows(pitch / 4)));
        run(zello::createKernel(built_->module, name, share(pack(a, byRows(stride))).data(),
                                share(pack(b, transposed ? byColumns : byRows(stride))).data(), out.data(),
                                rows, columns, depth),
            {16, 1, 1}, {(columns + 15) / 16, (rows + 7) / 8, 1});
        EXPECT_EQ(copyOf(out), pack(multiplyAdd(a, b, c), byRows(pitch / 4))) << name;
    }

    const uint32_t lanes = deviceProperties().physicalEUSimdWidth;

private:
    std::unique_ptr<Outcome> built_;
    std::minstd_rand random_{1};
};

/// Those of Xe-HPC and later.
class WideMatrices : public Matrices {
    void SetUp() override {
        skipIf(lanes != 16, "the matrix units have 8 lanes");
        Matrices::SetUp();
    }
};

TEST_F(Matrices, OfHalvesAndBfloatsMultiply) {
    expectProduct("f16", 8, f16, f16, f32);
    expectProduct("bf16", 4, bf16, bf16, f32);
}

TEST_F(Matrices, OfBytesAndNibblesMultiplyWithEitherSign) {
    expectProduct("i8_u8", 8, i8, u8, i32);
    expectProduct("u8_i8", 2, u8, i8, i32);
    expectProduct("i4_u4", 8, i4, u4, i32);
    expectProduct("u4_i4", 4, u4, i4, i32);
}

TEST_F(Matrices, CanBeSplitOverTwoSubGroups) {
    ze_device_ip_version_ext_t ip{ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &ip};
    CHECK(zeDeviceGetProperties(device, &properties));
    constexpr uint32_t xeHpc = 12 << 22 | 60 << 14;
    skipIf(ip.ipVersion >= xeHpc, "only Xe-HPG has dpasw");
    expectProduct("split_f16", 8, f16, f16, f32);
}

TEST_F(WideMatrices, CanHaveSumsOfSixteenBits) {
    constexpr Format smallHalf{16, -6, 6, asHalf}, smallBfloat{16, -2, 2, asBfloat};
    expectProduct("f16_sums", 8, smallHalf, smallHalf, f16);
    expectProduct("bf16_sums", 8, smallBfloat, smallBfloat, {16, -60, 60, asBfloat});
}

TEST_F(WideMatrices, OfTensorFloatsUseTenBitsOfAFraction) {
    constexpr Format roundedUp{32, 1, 99, [](int value) { return asFloat(value) - 0xfff; }};
    constexpr Format cutOff{32, 1, 99, [](int value) { return asFloat(value) + 0x1fff; }};
    expectProduct("tf32", 8, roundedUp, cutOff, f32);
}

TEST_F(WideMatrices, LoadAndStoreBlocksThatOverhangTheirEdges) {
    expectProductOfBlocks("blocks_f16", f16, f32, false);
    expectProductOfBlocks("blocks_bf16_transposed", bf16, f32, true);
    expectProductOfBlocks("blocks_i8", i8, i32, false);
}

} // namespace
