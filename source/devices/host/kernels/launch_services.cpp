#include "devices/host/kernels/launch_services.h"

#include "base/log.h"
#include "base/text.h"

#include <cstdio>

namespace nadir::host {
namespace {

RunningLaunch &running(compiler::HostLaunch *launch) {
    return *static_cast<RunningLaunch *>(launch);
}

} // namespace

int print(compiler::HostLaunch *launch, const char *format, const backend::PrintValue *values,
          uint64_t count) noexcept try {
    const std::optional<std::string> output = backend::formatPrint(format, {values, count});
    if (!output) {
        if (!running(launch).complained.exchange(true))
            log(LogLevel::Warning,
                text("printf's format {} does not suit its arguments, or makes more than {} bytes",
                     quote(format), backend::maxPrintBytes));
        return -1;
    }
    running(launch).printed = true;
    // Through the application's own stream, in one piece, so that lines keep their order and stay whole.
    return std::fwrite(output->data(), 1, output->size(), stdout) == output->size() ? 0 : -1;
} catch (const std::exception &) {
    return -1;
}

void failAssertion(compiler::HostLaunch *, const backend::FailedAssertion *assertion) noexcept {
    backend::abortFor(*assertion);
}

void reportFault(compiler::HostLaunch *launch, uint32_t fault) noexcept {
    running(launch).fault = static_cast<backend::KernelFault>(fault);
    running(launch).allArrived.notifyAll();
}

uint32_t faultSoFar(compiler::HostLaunch *launch) noexcept {
    return static_cast<uint32_t>(running(launch).fault.load());
}

void awaitAllGroups(compiler::HostLaunch *launch) noexcept {
    RunningLaunch &state = running(launch);
    const uint64_t groups = state.cooperatingGroups;
    if (groups == 0)
        return;
    const uint64_t arrived = ++state.arrivals;
    const uint64_t everyone = (arrived + groups - 1) / groups * groups;
    if (arrived == everyone)
        state.allArrived.notifyAll();
    else
        state.allArrived.waitUntil(
            [&] { return state.arrivals >= everyone || state.fault != backend::KernelFault::None; });
}

} // namespace nadir::host
