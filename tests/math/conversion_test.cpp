#include "numeric_test.h"

#include <cmath>
#include <numeric>
#include <set>

namespace math {
namespace {

/// The default comes first, as in kernels/conversions.cl.
std::array<std::pair<const char *, Rounding>, 5> modes(Rounding byDefault) {
    return {{{"", byDefault},
             {"_rte", Rounding::Nearest},
             {"_rtz", Rounding::TowardZero},
             {"_rtp", Rounding::Up},
             {"_rtn", Rounding::Down}}};
}

struct Conversion {
    std::string name;
    std::function<Real(uint64_t)> decode;
    /// Empty where OpenCL leaves the result undefined.
    std::function<std::optional<Real>(Real)> expect;
};

Conversion toInteger(const IntegerType &type, const std::string &mode, Rounding rounding, bool saturates,
                     bool wraps) {
    const auto decode = [&type](uint64_t bits) { return static_cast<Real>(type.decode(bits)); };
    return {type.name + std::string(saturates ? "_sat" : "") + mode, decode,
            [=, &type](Real x) -> std::optional<Real> {
                // Adding 0 drops the sign of a zero.
                const Real whole = roundToInteger(x, rounding) + 0;
                const Real clamped =
                    std::clamp(whole, static_cast<Real>(type.least()), static_cast<Real>(type.most()));
                if (saturates || whole == clamped)
                    return std::isnan(x) ? 0 : clamped;
                return wraps ? std::optional(decode(type.encode(static_cast<Integer>(x)))) : std::nullopt;
            }};
}

/// In the order of kernels/conversions.cl.
std::vector<Conversion> conversions(bool fromInteger) {
    std::vector<Conversion> all;
    for (const Format &format : formats)
        for (const auto &[mode, rounding] : modes(Rounding::Nearest))
            all.push_back({format.name + std::string(mode), std::bind_front(&Format::decode, format),
                           [&format, direction = rounding](Real x) { return format.round(x, direction); }});
    for (const IntegerType &type : integerTypes)
        for (const bool saturates : {false, true})
            for (const auto &[mode, rounding] : modes(Rounding::TowardZero))
                if (!fromInteger || *mode == '\0')
                    all.push_back(toInteger(type, mode, rounding, saturates, fromInteger));
    return all;
}

/// The limits of every type, and the numbers half-way between two of a narrower one.
std::vector<Real> edges() {
    std::vector<Real> magnitudes{0, 0.5, 1, 1.5, 2.5};
    for (const int bits : {7, 8, 15, 16, 31, 32, 63, 64})
        for (const Real offset : {-1.5L, -1.0L, -0.5L, 0.0L})
            magnitudes.push_back(ldexpl(1, bits) + offset);
    for (const Format &format : formats)
        for (const Real x :
             {0.0L, format.smallestNormal(), 1.0L, 0x1p12L, 0x1p25L, 0x1p54L, 0x1p62L, format.largest()})
            for (const Real steps : {-0.25L, 0.0L, 0.5L, 1.5L})
                magnitudes.push_back(x + steps * format.ulp(x));
    std::vector<Real> values;
    for (const Real magnitude : magnitudes)
        values.insert(values.end(), {magnitude, -magnitude});
    return values;
}

constexpr size_t inputCount = 1024;

std::vector<uint64_t> makeInputs(const Format &format) {
    std::set<uint64_t> words{format.encode(NAN), format.encode(HUGE_VALL), format.encode(-HUGE_VALL)};
    for (const Real edge : edges())
        for (const Real x = format.round(edge); const Real toward : {x, -HUGE_VALL, HUGE_VALL})
            words.insert(format.encode(format.next(x, toward)));
    for (std::mt19937_64 random(1); words.size() % inputCount != 0;)
        words.insert(format.encode(format.draw(random, -26, 65)));
    return {words.begin(), words.end()};
}

std::vector<uint64_t> makeInputs(const IntegerType &type) {
    std::vector<uint64_t> words;
    for (const Real edge : edges())
        if (fabsl(edge) <= 0x1p64L && edge == floorl(edge))
            for (const int offset : {-1, 0, 1})
                words.push_back(type.encode(static_cast<Integer>(edge) + offset));
    for (std::mt19937_64 random(1); words.size() % inputCount != 0;) {
        const auto word = static_cast<int64_t>(random());
        words.push_back(type.encode(word >> (63 - random() % type.bits)));
    }
    return words;
}

class Conversions : public NumericTest {
protected:
    template <class Source>
    void expectExact(const Source &source, bool ofConstants) {
        const auto all = conversions(std::is_same_v<Source, IntegerType>);
        const auto in = share(ofConstants ? std::vector<uint64_t>(4) : makeInputs(source));
        const auto out = share<uint64_t>(all.size() * in.size());
        const std::string name = (ofConstants ? "constant_from_" : "from_") + std::string(source.name);
        run(zello::createKernel(kernels("conversions"), name.c_str(), out.data(), in.data()),
            ofConstants ? 1 : in.size());
        for (size_t k = 0; k < all.size(); ++k) {
            for (size_t i = 0; i < in.size(); ++i) {
                const auto x = static_cast<Real>(source.decode(in[i]));
                const Real result = all[k].decode(out[k * in.size() + i]);
                if (const Real expected = all[k].expect(x).value_or(result); !identical(result, expected)) {
                    ADD_FAILURE() << "convert_" << all[k].name << " of the " << source.name << " " << show(x)
                                  << " is " << show(result) << ", not " << show(expected);
                    break;
                }
            }
        }
    }

    void expectAllExact(bool ofConstants) {
        for (const IntegerType &type : integerTypes)
            expectExact(type, ofConstants);
        for (const Format &format : formats)
            expectExact(format, ofConstants);
    }
};

TEST_F(Conversions, RoundAndSaturateBetweenAllTypes) {
    expectAllExact(false);
}

TEST_F(Conversions, AreRightForConstants) {
    needOwnCompiler();
    expectAllExact(true);
}

TEST_F(Conversions, StoresOfHalvesRoundOnceAndWriteOnlyTheirElements) {
    constexpr uint16_t untouched = 0x1234;
    enum Form : uint8_t { Scalar, Four, AlignedThree, Three, FormCount };
    for (const Format &format : {floatFormat, doubleFormat}) {
        const auto in = share(makeInputs(format));
        const auto out = share<uint16_t>(in.size() * 5 * FormCount, untouched);
        const std::string name = "store_" + std::string(format.name);
        run(zello::createKernel(kernels("conversions"), name.c_str(), out.data(), in.data()), in.size() / 4);
        for (size_t i = 0; i < out.size(); ++i) {
            const size_t form = i / in.size() % FormCount;
            const size_t place = i % in.size();
            const size_t source = form == Three ? place / 3 * 4 + place % 3 : place;
            const auto [mode, rounding] = modes(Rounding::Nearest)[i / in.size() / FormCount];
            const bool isWritten = source < in.size() && (form != AlignedThree || place % 4 != 3);
            const Real x = isWritten ? format.decode(in[source]) : halfFormat.decode(untouched);
            ASSERT_TRUE(identical(halfFormat.decode(out[i]), halfFormat.round(x, rounding)))
                << "form " << form << " of vstore_half" << mode << " makes "
                << show(halfFormat.decode(out[i])) << " of the " << format.name << " " << show(x);
        }
    }
}

TEST_F(Conversions, LoadsOfHalvesAreExact) {
    const auto in = share<uint16_t>(size_t{1} << 16);
    std::iota(in.begin(), in.end(), 0);
    const auto out = share<float>(3 * in.size());
    run(zello::createKernel(kernels("conversions"), "load", out.data(), in.data()), in.size() / 4);
    for (size_t i = 0; i < out.size(); ++i)
        ASSERT_TRUE(identical(out[i], halfFormat.decode(in[i % in.size()]))) << i << " is " << show(out[i]);
}

} // namespace
} // namespace math
