#include "os_interface/process.h"

#include "base/lazy.h"
#include "os_interface/linux/sysfs.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

#include <bit>
#include <cstdlib>

namespace nadir::os {
namespace {

// The loader does not pass a forked child's zeInit on to drivers, so the driver watches for itself.
[[gnu::constructor]] void watchForks() {
    pthread_atfork(nullptr, nullptr, [] { ++forkDepth; });
}

const std::filesystem::path *findOwnFile() noexcept try {
    Dl_info info{};
    link_map *map = nullptr;
    dladdr1(reinterpret_cast<void *>(&findOwnFile), &info, reinterpret_cast<void **>(&map), RTLD_DL_LINKMAP);
    // A program has no name there, and argv[0] may be a word that was found on the PATH.
    const bool isProgram = *map->l_name == '\0';
    return new std::filesystem::path(std::filesystem::absolute(
        isProgram ? std::bit_cast<const char *>(getauxval(AT_EXECFN)) : map->l_name));
} catch (const std::exception &) {
    return nullptr;
}

// Found at load: the library may have been named by a relative path, and the application may then
// change its working directory. Never destroyed, as a module may be built while the process exits.
const std::filesystem::path *const fileAtLoad = findOwnFile();

} // namespace

std::string environmentVariable(const char *name) {
    const char *value = secure_getenv(name);
    return value != nullptr ? value : "";
}

std::filesystem::path ownDirectory() {
    // Whoever looks in the empty path says what is missing.
    return fileAtLoad != nullptr ? resolve(*fileAtLoad).parent_path() : "";
}

void *findInLibrary(const char *library, const std::string &function) {
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    return handle != nullptr ? dlsym(handle, function.c_str()) : nullptr;
}

} // namespace nadir::os
