#include "functions.h"
#include "kernels/function_list.h"
#include "numeric_test.h"

namespace math {
namespace {

class MathFunctions : public NumericTest {
protected:
    void expectAccuracy(const Format &format, std::vector<Arguments> arguments, bool ofConstants) {
        needOwnCompiler();
        auto *module = kernels((ofConstants ? "constants_" : "functions_") + std::string(format.name));
        for (const Function &function : functions()) {
            if (!function.existsFor(format))
                continue;
            const Accuracy accuracy(device, function, format);
            const std::vector<Real> results =
                evaluate(*this, module, function, format, arguments, ofConstants);
            for (size_t i = 0, failures = 0; i < results.size() && failures < 3; ++i) {
                if (accuracy.errorOf(arguments[i], results[i]) > accuracy.limit()) {
                    ADD_FAILURE() << accuracy.describe(arguments[i], results[i]);
                    ++failures;
                }
            }
        }
    }
};

TEST_F(MathFunctions, KeepToOpenClsLimitsAndSpecialCases) {
    for (const Format &format : formats)
        expectAccuracy(format, makeArguments(format, 400), false);
}

TEST_F(MathFunctions, AreRightForConstants) {
    for (const Format &format : formats)
        expectAccuracy(format, std::vector<Arguments>(CONSTANT_CASES), true);
}

} // namespace
} // namespace math
