#include "devices/host/kernels/imports.h"

#include "base/error.h"
#include "devices/host/kernels/deferred_adds.h"
#include "devices/host/kernels/launch_services.h"
#include "os_interface/process.h"

#include <bit>
#include <cmath>
#include <cstring>

// Conversions of half-precision numbers and division of 128-bit integers, from the compiler's runtime. Only
// their addresses are used.
extern "C" {
void halfToFloat() asm("__extendhfsf2");
void floatToHalf() asm("__truncsfhf2");
void doubleToHalf() asm("__truncdfhf2");
void divideSigned() asm("__divti3");
void divideUnsigned() asm("__udivti3");
void remainderSigned() asm("__modti3");
void remainderUnsigned() asm("__umodti3");
}

namespace nadir::host {
namespace {

template <class Function>
void *address(Function *function) {
    return reinterpret_cast<void *>(function);
}

/// LLVM may compute in float to move or choose a bfloat16, and then comes back through this. GCC's runtime
/// has it only from version 13. The result is in the low half of a vector register, as that of a float would
/// be.
float floatToBfloat(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return std::bit_cast<float>(std::isnan(value) ? bits >> 16 | 0x40
                                                  : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

} // namespace

void *findImport(std::string_view name) {
    using Unary = double(double);
    const std::initializer_list<std::pair<std::string_view, void *>> imports{
        {compiler::hostPrintName, address(print)},
        {compiler::hostFailAssertionName, address(failAssertion)},
        {compiler::hostReportFaultName, address(reportFault)},
        {compiler::hostFaultSoFarName, address(faultSoFar)},
        {compiler::hostAwaitAllGroupsName, address(awaitAllGroups)},
        {compiler::hostDeferAddsName, address(DeferredAdds::addLanes)},
        {"memcpy", address(::memcpy)},
        {"memmove", address(::memmove)},
        {"memset", address(::memset)},
        {"ceilf", address(::ceilf)},
        {"ceil", address<Unary>(::ceil)},
        {"floorf", address(::floorf)},
        {"floor", address<Unary>(::floor)},
        {"truncf", address(::truncf)},
        {"trunc", address<Unary>(::trunc)},
        {"rintf", address(::rintf)},
        {"rint", address<Unary>(::rint)},
        {"roundf", address(::roundf)},
        {"round", address<Unary>(::round)},
        {"roundevenf", address(::roundevenf)},
        {"roundeven", address(::roundeven)},
        {"nearbyintf", address(::nearbyintf)},
        {"nearbyint", address<Unary>(::nearbyint)},
        {"frexpf", address(::frexpf)},
        {"frexp", address<double(double, int *)>(::frexp)},
        {"ldexpf", address(::ldexpf)},
        {"ldexp", address<double(double, int)>(::ldexp)},
        {"fmodf", address(::fmodf)},
        {"fmod", address<double(double, double)>(::fmod)},
        {"fminf", address(::fminf)},
        {"fmin", address<double(double, double)>(::fmin)},
        {"fmaxf", address(::fmaxf)},
        {"fmax", address<double(double, double)>(::fmax)},
        {"fmaf", address(::fmaf)},
        {"fma", address<double(double, double, double)>(::fma)},
        {"__extendhfsf2", address(halfToFloat)},
        {"__truncsfhf2", address(floatToHalf)},
        {"__truncdfhf2", address(doubleToHalf)},
        {"__truncsfbf2", address(floatToBfloat)},
        {"__divti3", address(divideSigned)},
        {"__udivti3", address(divideUnsigned)},
        {"__modti3", address(remainderSigned)},
        {"__umodti3", address(remainderUnsigned)},
    };
    for (const auto &[known, function] : imports)
        if (known == name)
            return function;
    if (void *vector =
            name.starts_with("_ZGV") ? os::findInLibrary("libmvec.so.1", std::string(name)) : nullptr)
        return vector;
    fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
         "the module needs the function {}, which the host device does not have", quote(name));
}

} // namespace nadir::host
