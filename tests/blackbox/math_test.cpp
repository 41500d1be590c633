// The math of Intel's compiler, without the special cases that it misses. tests/math is for Nadir's own.

#include "device_test.h"

#include <cmath>
#include <numbers>
#include <random>

namespace {

using Real = long double;

constexpr Real pi = std::numbers::pi_v<Real>;

/// A floating-point type. Normal numbers have exponents from 1 - maxExponent to maxExponent.
struct Format {
    const char *name;
    int digits;
    int maxExponent;

    Real ulp(Real x) const {
        return ldexpl(1, std::clamp(ilogbl(x), 1 - maxExponent, maxExponent) + 1 - digits);
    }
    Real smallestNormal() const { return ldexpl(1, 1 - maxExponent); }
    Real largest() const { return ldexpl(2, maxExponent) - ulp(INFINITY); }

    Real round(Real x) const {
        const Real nearest = rintl(x / ulp(x)) * ulp(x);
        return fabsl(nearest) > largest() ? x * INFINITY : nearest;
    }

    Real next(Real x, Real y) const {
        if (!std::islessgreater(x, y))
            return x == y ? y : NAN;
        const Real nudged = nextafterl(x, y);
        const Real steps = nudged / ulp(nudged);
        return std::isinf(x) ? copysignl(largest(), x)
                             : round((x < y ? ceill(steps) : floorl(steps)) * ulp(nudged));
    }
};

/// Reduces before it multiplies, so that whole numbers give exact zeros.
Real sinPi(Real x) {
    const Real turn = remainderl(x, 2);
    return sinl(pi * (fabsl(turn) > 0.5L ? copysignl(1, turn) - turn : turn));
}

Real cosPi(Real x) {
    return sinPi(0.5L - fabsl(fmodl(x, 2)));
}

Real fraction(Real x, const Format &format) {
    return std::isinf(x) ? 0 : std::min(x - floorl(x), format.next(1, 0));
}

Real root(Real x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    return copysignl(powl(fabsl(x), 1.0L / n), n % 2 != 0 ? x : 1);
}

struct Function {
    std::string name;
    Real (*reference)(Real x, Real y, int n, const Format &format);
    double ulps;
};

#define MATH(name, expression, reference, ulps)                                                              \
    {#name,                                                                                                  \
     [](Real x, [[maybe_unused]] Real y, [[maybe_unused]] int n, [[maybe_unused]] const Format &format) {    \
         return static_cast<Real>(reference);                                                                \
     },                                                                                                      \
     ulps},

std::vector<Function> functions() {
    return {
#include "kernels/math_functions.h"
    };
}

/// Every pair of special values, then numbers near 1, then numbers of any size.
template <class T>
std::array<std::vector<T>, 2> makeInputs(const Format &format, bool withDenormals, size_t count) {
    std::vector<Real> special{0, 0.5, 1, 2, 3, format.smallestNormal(), format.largest(), INFINITY, NAN};
    if (withDenormals)
        special.insert(special.end(), {format.ulp(0), 77 * format.ulp(0)});
    for (const Real value : std::vector(special))
        special.push_back(-value);
    std::array<std::vector<T>, 2> inputs;
    for (const Real x : special) {
        for (const Real y : special) {
            inputs[0].push_back(static_cast<T>(x));
            inputs[1].push_back(static_cast<T>(y));
        }
    }
    std::mt19937 random(1);
    for (auto &values : inputs) {
        while (values.size() < count) {
            const int reach = values.size() < count / 4 * 3 ? 7 : format.maxExponent - 2;
            const Real magnitude = std::ldexp(std::uniform_real_distribution<Real>(1, 2)(random),
                                              std::uniform_int_distribution(-reach, reach)(random));
            values.push_back(static_cast<T>(format.round(random() % 3 == 0 ? -magnitude : magnitude)));
        }
    }
    return inputs;
}

bool isWithin(Real result, Real exact, double ulps, const Format &format, bool mayFlush) {
    if (std::isnan(exact) || std::isnan(result))
        return std::isnan(exact) && std::isnan(result);
    if (result == format.round(exact) || (mayFlush && result == 0 && fabsl(exact) < format.smallestNormal()))
        return true;
    return fabsl(result - exact) <= ulps * format.ulp(exact);
}

class Math : public DeviceTest {
protected:
    template <class T>
    void expectAccuracy(const Format &format, ze_device_fp_flags_t flags, double mostUlps = INFINITY) {
        const bool hasDenormals = (flags & ZE_DEVICE_FP_FLAG_DENORM) != 0;
        const auto inputs = makeInputs<T>(format, hasDenormals, 1024);
        const auto x = share(inputs[0]);
        const auto y = share(inputs[1]);
        const auto out = share<T>(x.size());
        for (const Function &function : functions()) {
            const std::string name = function.name + "_" + format.name;
            const auto kernel =
                zello::createKernel(module("math"), name.c_str(), out.data(), x.data(), y.data());
            run(kernel, out.size());
            // OpenCL asks for these to be correctly rounded only in double.
            const bool isLooser =
                format.digits < 53 && (function.name == "divide" || function.name == "sqrt");
            const double ulps = std::min(isLooser ? 2.5 : function.ulps, mostUlps);
            for (size_t i = 0; i < out.size(); ++i) {
                const int n = static_cast<int>(i % 19) - 9;
                const Real exact = function.reference(x[i], y[i], n, format);
                // Intel's compiler drops a conversion to half and back.
                const Real result = format.round(out[i]);
                if (!isWithin(result, exact, ulps, format, !hasDenormals)) {
                    ADD_FAILURE() << std::setprecision(18) << name << " of " << x[i] << ", " << y[i] << ", "
                                  << n << " is " << out[i] << ", not " << exact;
                    break;
                }
            }
        }
    }
};

TEST_F(Math, FunctionsKeepToTheSpecifiedAccuracy) {
    skipIf(!isIntelGpu(), "tests/math holds this device to more");
    ze_device_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    CHECK(zeDeviceGetModuleProperties(device, &properties));
    // Most limits for half are two ulps.
    expectAccuracy<float>({"half", 11, 15}, properties.fp16flags, 2);
    expectAccuracy<float>({"float", 24, 127}, properties.fp32flags);
    expectAccuracy<double>({"double", 53, 1023}, properties.fp64flags);
}

} // namespace
