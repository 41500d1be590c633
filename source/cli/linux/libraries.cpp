#include "cli/linux/libraries.h"

#include "base/error.h"
#include "os_interface/linux/sysfs.h"

#include <dlfcn.h>
#include <link.h>

#include <memory>

namespace nadir::cli {
namespace {

auto peekAt(const std::string &name) {
    return std::unique_ptr<void, int (*)(void *)>(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL), dlclose);
}

} // namespace

std::string locateLibrary(const std::string &name) {
    const auto library = peekAt(name);
    const link_map *map = nullptr;
    return library && dlinfo(library.get(), RTLD_DI_LINKMAP, &map) == 0 ? os::resolve(map->l_name) : "";
}

bool isRecentLoader(const std::string &name) {
    const auto library = peekAt(name);
    return library && dlsym(library.get(), "zeInitDrivers") != nullptr;
}

void *openLibrary(const std::string &name) {
    void *library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr)
        fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, "{}", dlerror());
    return library;
}

} // namespace nadir::cli
