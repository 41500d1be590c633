// The math functions: their exact values, what OpenCL allows a device, and the kernels that compute them.
#pragma once

#include "numbers.h"
#include "zello_common.h"

#include <optional>

namespace math {

struct Arguments {
    Real x = 0;
    Real y = 0;
    Real z = 0;
    int n = 0;
};

struct Function {
    const char *name;
    const char *kernel;
    /// Empty where OpenCL leaves the result undefined. An inexact value has its last bit set, so that it can
    /// be rounded again.
    std::optional<Real> (*reference)(const Arguments &arguments, const Format &format);
    /// 0 asks for correct rounding.
    double ulps = 0;
    /// The limit for half and float on a GPU, where that is wider.
    double gpuUlps = 0;
    /// The error in a smaller result counts in ulps of this number.
    double leastScale = 0;
    /// Whether a zero may have either sign.
    bool anyZero = false;
    /// For a function of one float, its value from the C library.
    double (*quick)(double x) = nullptr;

    bool existsFor(const Format &format) const;
};

/// A function's position is its number in the kernels.
const std::vector<Function> &functions();

/// Every pair of special values, the places where functions overflow or change method, and `randomCount`
/// others.
std::vector<Arguments> makeArguments(const Format &format, size_t randomCount);

bool isHost(ze_device_handle_t device);
bool keepsDenormals(ze_device_handle_t device, const Format &format);

/// What one device owes for one function and format.
class Accuracy {
public:
    Accuracy(ze_device_handle_t device, const Function &function, const Format &format);

    /// In ulps. It is infinite where a result that OpenCL prescribes is missed.
    double errorOf(const Arguments &arguments, Real result, Real exact) const;
    /// The same, against MPFR.
    double errorOf(const Arguments &arguments, Real result) const;
    double limit() const { return limit_; }
    std::string describe(const Arguments &arguments, Real result) const;

private:
    const Function &function_;
    const Format &format_;
    double limit_;
    bool mayFlush_;
};

/// A kernel of kernels/functions.cl, set to compute `function`.
zello::Owned<ze_kernel_handle_t> createKernel(ze_module_handle_t module, const Function &function, void *out,
                                              void *x, void *y, void *z, void *n);

/// Computes `function` on the device. A kernel for constants overwrites `arguments` with its own.
std::vector<Real> evaluate(const zello::Session &session, ze_module_handle_t module, const Function &function,
                           const Format &format, std::span<Arguments> arguments, bool ofConstants = false);

} // namespace math
