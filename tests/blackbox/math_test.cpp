#include "device_test.h"
#include "kernels/math_functions.h"

#include <cmath>
#include <numbers>
#include <random>

namespace {

constexpr long double pi = std::numbers::pi_v<long double>;

/// Reduces before it multiplies, so that whole numbers give exact zeros.
long double sinPi(long double x) {
    const long double turn = remainderl(x, 2);
    return sinl(pi * (fabsl(turn) > 0.5L ? copysignl(1, turn) - turn : turn));
}

struct Function {
    std::string name;
    long double (*reference)(long double x, long double y);
    double floatUlps;
    double doubleUlps;
};

#define DESCRIBE(name, reference, floatUlps, doubleUlps)                                                     \
    {#name, [](long double x, [[maybe_unused]] long double y) { return reference; }, floatUlps, doubleUlps},

std::vector<Function> functions() {
    return {MATH_OF_X(DESCRIBE) MATH_OF_X_AND_Y(DESCRIBE)};
}

/// Every pair of special values, then numbers near 1, then numbers of any size.
template <class T>
std::array<std::vector<T>, 2> makeInputs() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> special{
        0, 0.5, 1, 2, 3, Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
    for (const T value : std::vector(special))
        special.push_back(-value);
    std::array<std::vector<T>, 2> inputs;
    for (const T x : special) {
        inputs[0].insert(inputs[0].end(), special.size(), x);
        inputs[1].insert(inputs[1].end(), special.begin(), special.end());
    }
    std::mt19937 random(1);
    for (auto &values : inputs) {
        while (values.size() < 16384) {
            const int reach = values.size() < 12288 ? 7 : Limits::max_exponent - 3;
            const T magnitude = std::ldexp(std::uniform_real_distribution<T>(1, 2)(random),
                                           std::uniform_int_distribution(-reach, reach)(random));
            values.push_back(random() % 3 == 0 ? -magnitude : magnitude);
        }
    }
    return inputs;
}

template <class T>
bool isWithin(T result, long double exact, double ulps, bool mayFlush) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(exact) || std::isnan(result))
        return std::isnan(exact) && std::isnan(result);
    if (result == static_cast<T>(exact) || (mayFlush && result == 0 && fabsl(exact) < Limits::min()))
        return true;
    const int exponent = std::clamp(ilogbl(exact), Limits::min_exponent - 1, Limits::max_exponent - 1);
    return fabsl(result - exact) <= ulps * ldexpl(Limits::epsilon(), exponent);
}

class Math : public DeviceTest {
protected:
    template <class T>
    void expectAccuracy(const std::string &type, double Function::*ulps, ze_device_fp_flags_t flags) {
        const auto inputs = makeInputs<T>();
        const auto x = share(inputs[0]);
        const auto y = share(inputs[1]);
        const auto out = share<T>(x.size());
        for (const Function &function : functions()) {
            const std::string name = function.name + "_" + type;
            run(zello::createKernel(module("math"), name.c_str(), out.data(), x.data(), y.data()),
                out.size());
            for (size_t i = 0; i < out.size(); ++i) {
                const long double exact = function.reference(x[i], y[i]);
                if (!isWithin(out[i], exact, function.*ulps, (flags & ZE_DEVICE_FP_FLAG_DENORM) == 0)) {
                    ADD_FAILURE() << std::setprecision(18) << name << " of " << x[i] << ", " << y[i] << " is "
                                  << out[i] << ", not " << exact;
                    break;
                }
            }
        }
    }
};

TEST_F(Math, FunctionsKeepToTheSpecifiedAccuracy) {
    ze_device_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    CHECK(zeDeviceGetModuleProperties(device, &properties));
    expectAccuracy<float>("float", &Function::floatUlps, properties.fp32flags);
    expectAccuracy<double>("double", &Function::doubleUlps, properties.fp64flags);
}

} // namespace
