#include "backend/registry.h"

#include "base/log.h"
#include "devices/host/backend.h"
#include "devices/intel/backend.h"
#include "devices/nvidia/backend.h"

#include <array>

namespace nadir::backend {

std::vector<std::unique_ptr<Backend>> openBackends(const Settings &settings) {
    constexpr std::array<std::string_view, 3> names{"host", "intel", "nvidia"};
    for (const std::string &name : settings.backends)
        chooseSetting("NADIR_BACKENDS", name, names);

    std::vector<std::unique_ptr<Backend>> backends;
    std::optional<Error> failure;
    const std::vector<std::string> gpus{"intel", "nvidia"};
    for (const std::string &name : settings.backends.empty() ? gpus : settings.backends) {
        if (name == "host")
            backends.push_back(host::openBackend(settings));
        try {
            if (auto found = name == "intel"    ? intel::openBackend(settings)
                             : name == "nvidia" ? nvidia::openBackend(settings)
                                                : nullptr)
                backends.push_back(std::move(found));
        } catch (const Error &error) {
            rethrowIfExhausted(error);
            failure = error;
        }
    }
    // Programs take the first device.
    const auto runsKernels = [](const auto &backend) { return backend->features().kernels; };
    if (settings.backends.empty()) {
        if (const auto first = std::ranges::find_if(backends, runsKernels); first != backends.end())
            std::ranges::rotate(backends, first);
        else
            backends.insert(backends.begin(), openFallbackBackend(settings));
    }
    if (failure && backends.empty())
        throw Error(*failure);
    if (failure)
        log(LogLevel::Warning, failure->what());
    return backends;
}

std::unique_ptr<Backend> openFallbackBackend(const Settings &settings) {
    return settings.backends.empty() ? host::openBackend(settings) : nullptr;
}

} // namespace nadir::backend
