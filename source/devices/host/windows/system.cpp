#include "devices/host/system.h"

#include "devices/host/kernels/launch.h"

namespace nadir::host {

backend::Backend::Features systemFeatures() {
    return {.kernels = false, .sharing = false, .metrics = false};
}

void describeSystem(const Cpu &, backend::Description &) {}

namespace {

[[noreturn]] void failBuild() {
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
         "Nadir builds no kernels on Windows: there the host device only copies and fills");
}

} // namespace

Builder makeBuilder(const Settings &, const compiler::HostIsa &, CodeMap &) {
    return [](const backend::ProgramSource &) -> std::shared_ptr<const backend::Program> { failBuild(); };
}

backend::Translation translateSource(const Settings &, const backend::ProgramInput &,
                                     std::span<const backend::Header>) {
    failBuild();
}

std::vector<std::unique_ptr<backend::MetricSource>> makeMetricSources(const Rosters &, CodeMap &) {
    return {};
}

// Without a program, no launch can be made.

size_t scratchBytes(const backend::Launch &) {
    return 0;
}

backend::KernelFault runLaunch(const backend::Launch &, ThreadPool &, std::byte *,
                               const ThreadPool::Rank &) noexcept {
    return backend::KernelFault::None;
}

} // namespace nadir::host
