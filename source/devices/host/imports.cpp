#include "devices/host/imports.h"

#include "base/error.h"
#include "devices/host/deferred_adds.h"
#include "devices/host/launch_services.h"
#include "os_interface/process.h"

#include <cmath>
#include <cstring>

// Conversions of half-precision numbers, from the compiler's runtime. Only their addresses are used.
extern "C" {
void halfToFloat() asm("__extendhfsf2");
void floatToHalf() asm("__truncsfhf2");
void doubleToHalf() asm("__truncdfhf2");
}

namespace nadir::host {
namespace {

template <class Function>
void *address(Function *function) {
    return reinterpret_cast<void *>(function);
}

} // namespace

void *findImport(std::string_view name) {
    using Unary = double(double);
    const std::initializer_list<std::pair<std::string_view, void *>> imports{
        {compiler::hostPrintName, address(print)},
        {compiler::hostFailAssertionName, address(failAssertion)},
        {compiler::hostReportFaultName, address(reportFault)},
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
