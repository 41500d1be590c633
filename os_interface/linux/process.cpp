#include "os_interface/process.h"

#include "base/lazy.h"

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>

namespace nadir::os {
namespace {

// The loader does not pass a forked child's zeInit on to drivers, so the driver watches for itself.
[[gnu::constructor]] void watchForks() {
    pthread_atfork(nullptr, nullptr, [] { ++forkDepth; });
}

const std::filesystem::path *findOwnDirectory() {
    Dl_info info{};
    dladdr(reinterpret_cast<void *>(&findOwnDirectory), &info);
    std::error_code ignored;
    return new std::filesystem::path(std::filesystem::canonical(info.dli_fname, ignored).parent_path());
}

// Resolved at load: the library may have been found by a relative path, and the application may then
// change its working directory. Never destroyed, as a module may be built while the process exits.
const std::filesystem::path *const directoryAtLoad = findOwnDirectory();

} // namespace

std::string environmentVariable(const char *name) {
    const char *value = secure_getenv(name);
    return value != nullptr ? value : "";
}

const std::filesystem::path &ownDirectory() {
    return *directoryAtLoad;
}

} // namespace nadir::os
