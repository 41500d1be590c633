#include "backend/registry.h"

#include "devices/host/backend.h"

#include <array>

namespace nadir::backend {

std::vector<std::unique_ptr<Backend>> openBackends(const Settings &settings) {
    // The GPU names are accepted, and find no device: this build has no back end for them.
    constexpr std::array<std::string_view, 3> names{"host", "intel", "nvidia"};
    std::vector<std::unique_ptr<Backend>> backends;
    for (const std::string &name : settings.backends)
        if (names[chooseSetting("NADIR_BACKENDS", name, names)] == "host")
            backends.push_back(host::openBackend(settings));
    // Unless it is asked for, the host stands in only where no GPU can run kernels.
    if (settings.backends.empty())
        backends.push_back(host::openBackend(settings));
    return backends;
}

} // namespace nadir::backend
