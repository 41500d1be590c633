#include "functions.h"

#include "kernels/function_list.h"

#include <mpfr.h>
#include <nadir/nadir.h>

#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>

namespace math {
namespace {

class Mpfr {
public:
    explicit Mpfr(Real x = 0) {
        mpfr_init2(value_, LDBL_MANT_DIG);
        mpfr_set_ld(value_, x, MPFR_RNDN);
    }
    Mpfr(const Mpfr &) = delete;
    ~Mpfr() { mpfr_clear(value_); }

    operator mpfr_ptr() { return value_; }

private:
    mpfr_t value_;
};

Mpfr operand(Real x) {
    return Mpfr(x);
}

long operand(int n) {
    return n;
}

/// Rounds to odd, and keeps a result that is out of range finite and away from zero.
template <class... Operands>
Real exact(auto function, Operands... operands) {
    Mpfr result;
    const bool inexact = function(result, operand(operands)..., MPFR_RNDZ) != 0;
    const Real x = mpfr_get_ld(result, MPFR_RNDZ);
    if (mpfr_inf_p(result) || mpfr_nan_p(result) || (mpfr_zero_p(result) && !inexact))
        return x;
    const Real magnitude = std::clamp(fabsl(x), 0x1p-4000L, 0x1p4000L);
    const bool isEven = fmodl(scalbnl(magnitude, LDBL_MANT_DIG - 1 - ilogbl(magnitude)), 2) == 0;
    return copysignl(inexact && isEven ? nextafterl(magnitude, INFINITY) : magnitude, x);
}

std::optional<Real> onlyIf(bool isDefined, Real x) {
    return isDefined ? std::optional(x) : std::nullopt;
}

int mpfrLogGamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    int sign = 0;
    return mpfr_lgamma(result, &sign, x, rounding);
}

/// lgamma() would write to a variable that threads share.
double logGamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

int signOfGamma(Real x) {
    if (x > 0 || x == floorl(x))
        return x > 0 ? 1 : 0;
    return fmodl(floorl(x), 2) == 0 ? 1 : -1;
}

/// Reduces before it multiplies, so that whole numbers give exact zeros.
double sinPi(double x) {
    const double turn = x - 2 * rint(x / 2);
    const double sine = sin(M_PI * (fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn));
    return sine == 0 ? copysign(0, x) : sine;
}

double cosPi(double x) {
    return sin(M_PI * (0.5 - fabs(x - 2 * rint(x / 2))));
}

template <class T>
T signedFraction(T x) {
    T whole = 0;
    return std::modf(x, &whole);
}

Real fraction(Real x, Real belowOne) {
    if (x == 0 || !std::isfinite(x) || x == floorl(x))
        return x < 0 && std::isfinite(x) ? 0 : signedFraction(x);
    return std::min(x > 0 || x < -0x1p-10L ? x - floorl(x) : exact(mpfr_add, x, 1.0L), belowOne);
}

double fraction(double x, double belowOne) {
    return x == 0 || std::isinf(x) ? copysign(0, x) : std::min(x - floor(x), belowOne);
}

template <class T>
T significandOf(T x) {
    int exponent = 0;
    return std::frexp(x, &exponent);
}

template <class T>
T exponentOf(T x) {
    return std::isfinite(x) && x != 0 ? std::logb(x) + 1 : 0;
}

long quotientOf(Real x, Real y) {
    long quotient = 0;
    Mpfr rest;
    mpfr_remquo(rest, &quotient, Mpfr(x), Mpfr(y), MPFR_RNDN);
    return mpfr_nan_p(rest) ? 0 : quotient;
}

template <class T>
T signOf(T x) {
    return std::isnan(x) ? 0 : x == 0 ? x : std::copysign(T{1}, x);
}

Real smoothStep(Real from, Real to, Real x) {
    const Real t = std::clamp((x - from) / (to - from), 0.0L, 1.0L);
    return t * t * (3 - 2 * t);
}

int classesOf(Real x, const Format &format) {
    const int kind = std::isnan(x) ? 1 : std::isinf(x) ? 2 : fabsl(x) < format.smallestNormal() ? 4 : 12;
    return kind + (std::signbit(x) ? 16 : 0);
}

/// Where results leave the range, where integers stop having fractions, and the zeros and poles of functions.
std::vector<Real> boundaries(const Format &format) {
    std::vector<Real> places{0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 4, 5, 10, 27, 35, 171, 178, M_PIl / 2, M_PIl};
    for (const Real limit : {format.largest(), format.smallestNormal(), format.ulp(0), format.ulp(0) / 2})
        places.insert(places.end(),
                      {logl(limit), logl(2 * limit), log2l(limit), log10l(limit), sqrtl(limit)});
    for (const int exponent : {format.digits - 2, format.digits - 1, format.digits, -format.digits, 31, 63})
        places.push_back(ldexpl(1, exponent));
    std::vector<Real> values;
    for (const Real place : places)
        for (const Real x : {format.round(place), format.round(-place)})
            values.insert(values.end(), {format.next(x, 0), x, format.next(x, 2 * x)});
    return values;
}

Arguments drawArguments(const Format &format, std::mt19937_64 &random) {
    const auto moderate = [&] { return format.draw(random, -6, 4); };
    const auto integer = [&](int bits) { return static_cast<int>(random()) >> (32 - bits); };
    switch (random() % 8) {
    case 0:
    case 1:
        return {moderate(), moderate(), moderate(), integer(5)};
    case 2:
        return {format.draw(random, 3, 10), moderate(), moderate(), integer(8)};
    case 3:
        return {format.draw(random), format.draw(random), format.draw(random), integer(12)};
    case 4:
        return {format.draw(random), format.draw(random, -3, 0), format.draw(random), integer(3)};
    case 5: {
        // Powers of a number near 1 stay in range for large exponents.
        const int closeness = 1 + static_cast<int>(random() % format.digits);
        return {format.round(1 + format.draw(random, -closeness, -closeness)),
                format.draw(random, closeness, closeness + 8), moderate(),
                integer(std::min(closeness + 8, 32))};
    }
    case 6: {
        // Sums cancel, and remainders tie.
        const Real y = format.round(integer(8) / 4.0L);
        const Real x = format.round(random() % 2 == 0 ? y * integer(10) / 2 : moderate());
        return {x, y, format.round(-x * y), integer(32)};
    }
    default: {
        const auto tiny = [&] { return format.draw(random, ilogbl(format.ulp(0)), 4 - format.maxExponent); };
        return {random() % 2 == 0 ? tiny() : format.draw(random, -2 * format.digits / 3 - 2, 2),
                random() % 2 == 0 ? tiny() : moderate(), tiny(), integer(4)};
    }
    }
}

} // namespace

bool Function::existsFor(const Format &format) const {
    return format.bytes == sizeof(float) || std::string_view(kernel) != "evaluate_ROUGH";
}

#define QUICK(expression) .quick = [](double x) -> double { return expression; }
#define ROW(label, expression, value, ...)                                                                   \
    Function{.name = #label,                                                                                 \
             .kernel = kernel,                                                                               \
             .reference = [](const Arguments &arguments,                                                     \
                             [[maybe_unused]] const Format &format) -> std::optional<Real> {                 \
                 [[maybe_unused]] const auto &[x, y, z, n] = arguments;                                      \
                 return value;                                                                               \
             },                                                                                              \
             __VA_ARGS__},
#define ROWS(group)                                                                                          \
    {                                                                                                        \
        const char *kernel = "evaluate_" #group;                                                             \
        rows.insert(rows.end(), {group(ROW)});                                                               \
    }

const std::vector<Function> &functions() {
    static const auto all = [] {
        std::vector<Function> rows;
        ALL_GROUPS(ROWS)
        return rows;
    }();
    return all;
}

std::vector<Arguments> makeArguments(const Format &format, size_t randomCount) {
    const std::vector<Real> special = format.specialValues();
    const std::array integers{0,
                              1,
                              -1,
                              2,
                              -2,
                              3,
                              -3,
                              4,
                              -5,
                              24,
                              -25,
                              149,
                              -150,
                              277,
                              -277,
                              1074,
                              -1075,
                              2098,
                              -2099,
                              1 << 24,
                              (1 << 24) + 1,
                              -(1 << 24) - 1,
                              INT_MAX - 1,
                              INT_MAX,
                              INT_MIN + 1,
                              INT_MIN};
    std::vector<Arguments> all;
    for (size_t i = 0; i < special.size(); ++i)
        for (size_t j = 0; j < special.size(); ++j)
            all.push_back(
                {special[i], special[j], special[(3 * i + 7 * j) % special.size()], integers.at(j)});
    std::mt19937_64 random(1);
    for (const Real x : boundaries(format)) {
        all.push_back(drawArguments(format, random));
        all.back().x = x;
    }
    // A whole number of large groups keeps the kernels to one group size.
    for (size_t i = 0; i < randomCount || all.size() % 256 != 0; ++i)
        all.push_back(drawArguments(format, random));
    return all;
}

bool isHost(ze_device_handle_t device) {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(device, &properties));
    return properties.deviceId == NADIR_HOST_DEVICE_ID;
}

bool keepsDenormals(ze_device_handle_t device, const Format &format) {
    ze_device_module_properties_t modules{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    CHECK(zeDeviceGetModuleProperties(device, &modules));
    const std::array flags{modules.fp16flags, modules.fp32flags, modules.fp64flags};
    return (flags[format.bytes / 4] & ZE_DEVICE_FP_FLAG_DENORM) != 0;
}

Accuracy::Accuracy(ze_device_handle_t device, const Function &function, const Format &format)
    : function_(function),
      format_(format),
      limit_(function.ulps),
      mayFlush_(!keepsDenormals(device, format)) {
    if (!isHost(device) && format.bytes != sizeof(double))
        limit_ = std::max(limit_, function.gpuUlps);
    // None of OpenCL's limits for half is tighter than this, correct rounding aside.
    if (format.bytes == 2)
        limit_ = std::min(limit_, 1.0);
}

double Accuracy::errorOf(const Arguments &arguments, Real result, Real exact) const {
    const auto &[x, y, z, n] = arguments;
    const Real nearest = format_.round(exact);
    const bool isZeroOfOtherSign = result == 0 && nearest == 0 && !identical(result, nearest);
    if (mayFlush_ && (format_.isDenormal(x) || format_.isDenormal(y) || format_.isDenormal(z) ||
                      (result == 0 && format_.isDenormal(exact))))
        return 0;
    if (isZeroOfOtherSign)
        return function_.anyZero ? 0 : INFINITY;
    // C and OpenCL prescribe these results exactly: cos(0), tanh(infinity), pow(1, y), pow(x, 0) and the
    // like.
    const bool isPrescribed =
        !std::isfinite(exact) ||
        (function_.leastScale == 0 && (exact == 0 || (exact == nearest && (x == 0 || std::isinf(x))) ||
                                       (exact == 1 && (x == 1 || y == 0 || std::isinf(y) || n == 0) &&
                                        strstr(function_.name, "pow") != nullptr)));
    if (limit_ == 0 || isPrescribed || std::isnan(result))
        return identical(result, nearest) ? 0 : INFINITY;
    if (std::isinf(result) && result == nearest)
        return 0;
    // Infinity counts as the number after the largest.
    const Real finite = std::isinf(result) ? copysignl(ldexpl(2, format_.maxExponent), result) : result;
    return static_cast<double>(fabsl(finite - exact) /
                               format_.ulp(fmaxl(fabsl(exact), function_.leastScale)));
}

double Accuracy::errorOf(const Arguments &arguments, Real result) const {
    const std::optional<Real> exact = function_.reference(arguments, format_);
    return exact ? errorOf(arguments, result, *exact) : 0;
}

std::string Accuracy::describe(const Arguments &arguments, Real result) const {
    std::ostringstream text;
    text << function_.name << " for " << format_.name << " of x = " << show(arguments.x);
    if (function_.quick == nullptr)
        text << ", y = " << show(arguments.y) << ", z = " << show(arguments.z) << ", n = " << arguments.n;
    text << " is " << show(result) << ", not "
         << show(format_.round(function_.reference(arguments, format_).value_or(NAN)));
    return text.str();
}

zello::Owned<ze_kernel_handle_t> createKernel(ze_module_handle_t module, const Function &function, void *out,
                                              void *x, void *y, void *z, void *n) {
    return zello::createKernel(module, function.kernel, out, x, y, z, n,
                               static_cast<int>(&function - functions().data()));
}

std::vector<Real> evaluate(const zello::Session &session, ze_module_handle_t module, const Function &function,
                           const Format &format, std::span<Arguments> arguments, bool ofConstants) {
    const size_t count = arguments.size();
    const auto memory = session.allocate<uint64_t>(ZE_MEMORY_TYPE_HOST, 5 * count);
    const auto place = [&](size_t column, size_t row) {
        return reinterpret_cast<char *>(&memory[column * count]) + row * format.bytes;
    };
    const auto write = [&](size_t column, size_t row, Real x) {
        const uint64_t bits = format.encode(x);
        memcpy(place(column, row), &bits, format.bytes);
    };
    const auto read = [&](size_t column, size_t row) {
        uint64_t bits = 0;
        memcpy(&bits, place(column, row), format.bytes);
        return format.decode(bits);
    };
    auto *integers = reinterpret_cast<int *>(place(4, 0));
    for (size_t i = 0; i < count; ++i) {
        write(1, i, arguments[i].x);
        write(2, i, arguments[i].y);
        write(3, i, arguments[i].z);
        integers[i] = arguments[i].n;
    }

    const auto kernel =
        createKernel(module, function, place(0, 0), place(1, 0), place(2, 0), place(3, 0), integers);
    const ze_group_count_t groups =
        zello::divideIntoGroups(kernel, ofConstants ? 1 : static_cast<uint32_t>(count));
    const auto list = session.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));

    std::vector<Real> results(count);
    for (size_t i = 0; i < count; ++i) {
        results[i] = read(0, i);
        if (ofConstants)
            arguments[i] = {read(1, i), read(2, i), read(3, i), integers[i]};
    }
    return results;
}

} // namespace math
