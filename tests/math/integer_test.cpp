#include "numeric_test.h"

#include <bit>

namespace math {
namespace {

struct Expectation {
    const char *name;
    /// Empty where OpenCL leaves the result undefined.
    std::optional<uint64_t> bits;
};

constexpr size_t resultsPerTriple = 20;

/// In the order of kernels/integers.cl.
std::array<Expectation, resultsPerTriple> expectations(const IntegerType &type, Integer x, Integer y,
                                                       Integer z) {
    const auto wrap = [&](Integer value) { return type.encode(value); };
    const auto saturate = [&](Integer value) { return wrap(std::clamp(value, type.least(), type.most())); };
    const auto onlyIf = [](bool isDefined, uint64_t bits) {
        return isDefined ? std::optional(bits) : std::nullopt;
    };
    // Only the product of two ulongs overflows, and then the wrapped one still has the right bits.
    Integer product = 0;
    const bool isHuge = __builtin_mul_overflow(x, y, &product) || product > Integer{1} << 126;
    const uint64_t saturatedSum = saturate(isHuge ? type.most() : product + z);
    const uint64_t bits = wrap(x);
    const auto turn = static_cast<int>(y & (type.bits - 1));
    const IntegerType twice{"", std::min(2 * type.bits, 64), type.isSigned};
    const IntegerType narrow{"", 24, type.isSigned};
    const bool fit24 = std::min(x, y) >= narrow.least() && std::max(x, y) <= narrow.most();
    return {{{"abs", wrap(x < 0 ? -x : x)},
             {"abs_diff", wrap(x < y ? y - x : x - y)},
             {"add_sat", saturate(x + y)},
             {"sub_sat", saturate(x - y)},
             {"hadd", wrap((x + y) >> 1)},
             {"rhadd", wrap((x + y + 1) >> 1)},
             {"max", wrap(std::max(x, y))},
             {"min", wrap(std::min(x, y))},
             {"clamp", onlyIf(y <= z, wrap(std::min(std::max(x, y), z)))},
             {"mul_hi", wrap(product >> type.bits)},
             {"mad_hi", wrap((product >> type.bits) + z)},
             {"mad_sat", saturatedSum},
             {"clz", type.bits - static_cast<int>(std::bit_width(bits))},
             {"ctz", std::min(type.bits, std::countr_zero(bits))},
             {"popcount", std::popcount(bits)},
             {"rotate", wrap(Integer{bits} << turn | Integer{bits} >> (type.bits - turn))},
             {"upsample", onlyIf(type.bits < 64, twice.encode(x << type.bits | wrap(y)))},
             {"mad_sat of a vector", saturatedSum},
             {"mul24", onlyIf(fit24, static_cast<uint32_t>(product))},
             {"mad24", onlyIf(fit24, static_cast<uint32_t>(product) + static_cast<uint32_t>(z))}}};
}

/// Every triple of edges, and then numbers of all sizes.
std::vector<uint64_t> makeTriples(const IntegerType &type) {
    const Integer root = Integer{1} << type.bits / 2;
    const std::array<Integer, 16> edges{0,
                                        1,
                                        -1,
                                        2,
                                        -2,
                                        3,
                                        5,
                                        -7,
                                        root,
                                        root - 1,
                                        -root,
                                        0x7fffff,
                                        root * root / 2 - 1,
                                        root * root / 2,
                                        root * root / 2 + 1,
                                        root * root / 4};
    std::vector<uint64_t> words;
    for (const Integer x : edges)
        for (const Integer y : edges)
            for (const Integer z : edges)
                words.insert(words.end(), {type.encode(x), type.encode(y), type.encode(z)});
    std::mt19937_64 random(1);
    for (int i = 0; i < 3 * 1024; ++i) {
        const auto word = static_cast<int64_t>(random());
        words.push_back(type.encode(word >> (63 - random() % type.bits)));
    }
    return words;
}

class IntegerFunctions : public NumericTest {
protected:
    void expectExact(const IntegerType &type, const std::vector<uint64_t> &words, bool ofConstants) {
        const auto in = share(words);
        const size_t count = in.size() / 3;
        const auto out = share<uint64_t>(resultsPerTriple * count);
        const std::string name = (ofConstants ? "constant_integers_" : "integers_") + std::string(type.name);
        run(zello::createKernel(kernels("integers"), name.c_str(), out.data(), in.data()),
            ofConstants ? 1 : count);
        std::array<bool, resultsPerTriple> failed{};
        for (size_t i = 0; i < count; ++i) {
            const uint64_t *triple = &in[3 * i];
            const auto expected =
                expectations(type, type.decode(triple[0]), type.decode(triple[1]), type.decode(triple[2]));
            for (size_t k = 0; k < expected.size(); ++k) {
                const uint64_t result = out[resultsPerTriple * i + k];
                const uint64_t bits = expected[k].bits.value_or(result);
                if (result != bits && !std::exchange(failed[k], true))
                    ADD_FAILURE() << std::hex << std::showbase << expected[k].name << " for " << type.name
                                  << " of " << triple[0] << ", " << triple[1] << ", " << triple[2] << " is "
                                  << result << ", not " << bits;
            }
        }
    }
};

TEST_F(IntegerFunctions, AgreeWith128BitArithmetic) {
    for (const IntegerType &type : integerTypes)
        expectExact(type, makeTriples(type), false);
}

TEST_F(IntegerFunctions, AreRightForConstants) {
    constexpr size_t triples = 5;
    for (const IntegerType &type : integerTypes)
        expectExact(type, std::vector<uint64_t>(3 * triples), true);
}

} // namespace
} // namespace math
