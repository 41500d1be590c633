#include "functions.h"
#include "numeric_test.h"

#include <cmath>
#include <set>

namespace math {
namespace {

using Vector = std::vector<Real>;

/// The squares of doubles fit in a long double.
Real lengthOf(const Vector &p) {
    Real sum = 0;
    for (const Real x : p)
        sum += x * x;
    return sqrtl(sum);
}

Vector normalized(Vector p) {
    if (std::ranges::any_of(p, [](Real x) { return std::isinf(x); }))
        for (Real &x : p)
            x = std::isinf(x) ? copysignl(1, x) : 0 * x;
    if (const Real length = lengthOf(p); length != 0)
        for (Real &x : p)
            x /= length;
    return p;
}

/// Pairs of vectors of 4 elements: special values, elements of one size, and elements of any size.
std::vector<uint64_t> makeVectors(const Format &format) {
    const Vector special = format.specialValues();
    std::mt19937_64 random(1);
    std::vector<uint64_t> words;
    for (size_t i = 0; i < 2048; ++i) {
        const int exponent = i % 8 == 2 ? 0 : ilogbl(format.draw(random));
        for (size_t k = 0; k < 8; ++k) {
            const std::array choices{special[random() % special.size()], special[random() % 6],
                                     format.draw(random, exponent - 2, exponent), format.draw(random)};
            words.push_back(format.encode(choices[i % 4]));
        }
    }
    return words;
}

/// Reads the results for one pair of vectors, in the order of kernels/geometry.cl.
class Results {
public:
    Results(const Format &format, bool isFast, bool mayFlush)
        : format_(format), isFast_(isFast), mayFlush_(mayFlush) {}

    void check(const Vector &p, const Vector &q, const uint64_t *words) {
        next_ = words;
        arguments_ = p;
        arguments_.insert(arguments_.end(), q.begin(), q.end());
        if (mayFlush_ && std::ranges::any_of(arguments_, std::bind_front(&Format::isDenormal, format_)))
            return;
        for (int n = 1; n <= 4; ++n)
            checkMeasures({p.begin(), p.begin() + n}, {q.begin(), q.begin() + n});
        for (const size_t k : {0, 1, 2, 0, 1, 2})
            expectSum("cross", {p[(k + 1) % 3] * q[(k + 2) % 3], -p[(k + 2) % 3] * q[(k + 1) % 3]});
        expectUlps("cross's fourth element", 0, 0);
    }

private:
    void checkMeasures(const Vector &p, const Vector &q) {
        Vector difference;
        Vector products;
        for (size_t i = 0; i < p.size(); ++i) {
            difference.push_back(p[i] - q[i]);
            products.push_back(p[i] * q[i]);
        }
        const auto n = static_cast<double>(p.size());
        const size_t type = format_.bytes / 4;
        expectUlps("length", lengthOf(p), std::array{0.25 + n / 2, 2.75 + n / 2, 5.5 + n}[type]);
        expectUlps("distance", lengthOf(difference), std::array{0.0, 2.5, 5.5}[type] + 2 * n);
        expectSum("dot", products);
        for (const Real x : normalized(p))
            expectUlps("normalize", x, std::array{1.0, 2.0, 4.5}[type] + n);
    }

    void expectUlps(const char *name, Real exact, double ulps) {
        const Real result = format_.decode(*next_++);
        const Real finite = std::isinf(result) ? copysignl(ldexpl(2, format_.maxExponent), result) : result;
        // The fast forms are undefined where a sum of squares leaves the range.
        const bool isOrdinary =
            std::ranges::all_of(arguments_, [](Real x) { return fabsl(x) > 1e-9 && fabsl(x) < 1e9; });
        if ((isFast_ && !isOrdinary) || identical(result, format_.round(exact)) ||
            (mayFlush_ && format_.isDenormal(exact)))
            return;
        if (exact == 0 || !(fabsl(finite - exact) <= (isFast_ ? 8192 : ulps) * format_.ulp(exact)))
            fail(name, result, exact);
    }

    /// The terms may cancel, so the error counts in ulps of their magnitudes, once for each operation.
    void expectSum(const char *name, const Vector &terms) {
        const Real result = format_.decode(*next_++);
        Real sum = 0;
        Real size = 0;
        for (const Real term : terms) {
            sum += term;
            size += fabsl(term);
        }
        const Real unit = mayFlush_ ? fmaxl(format_.ulp(size), format_.smallestNormal()) : format_.ulp(size);
        if (size < format_.largest() / 2 && !(fabsl(result - sum) <= static_cast<Real>(terms.size()) * unit))
            fail(name, result, sum);
    }

    void fail(const char *name, Real result, Real exact) {
        if (!failed_.insert(name).second)
            return;
        std::string elements;
        for (const Real x : arguments_)
            elements += " " + show(x);
        ADD_FAILURE() << name << " for " << format_.name << " is " << show(result) << ", not " << show(exact)
                      << ", for" << elements;
    }

    const Format &format_;
    bool isFast_;
    bool mayFlush_;
    const uint64_t *next_ = nullptr;
    Vector arguments_;
    std::set<std::string> failed_;
};

class Geometry : public NumericTest {
protected:
    void expectAccuracy(const Format &format, bool isFast) {
        constexpr size_t resultsPerPair = 29;
        const auto in = share(makeVectors(format));
        const size_t count = in.size() / 8;
        const auto out = share<uint64_t>(resultsPerPair * count);
        const std::string name = (isFast ? "fast_geometry_" : "geometry_") + std::string(format.name);
        run(zello::createKernel(kernels("geometry"), name.c_str(), out.data(), in.data()), count);
        Results results(format, isFast, !keepsDenormals(device, format));
        for (size_t i = 0; i < count; ++i) {
            Vector both(8);
            std::ranges::transform(in.subspan(8 * i, 8), both.begin(),
                                   std::bind_front(&Format::decode, format));
            results.check({both.begin(), both.begin() + 4}, {both.begin() + 4, both.end()},
                          &out[resultsPerPair * i]);
        }
    }
};

TEST_F(Geometry, KeepsToOpenClsLimitsOverTheWholeRange) {
    needOwnCompiler();
    for (const Format &format : formats)
        expectAccuracy(format, false);
    expectAccuracy(floatFormat, true);
}

} // namespace
} // namespace math
