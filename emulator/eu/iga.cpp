#include "eu/iga.h"

#include "eu/bits.h"

#include <dlfcn.h>

namespace nadir::emulator::eu {

void *findInIga(const char *name) {
    static void *const library = [] {
        void *loaded = dlopen(NADIR_IGA_LIBRARY, RTLD_NOW | RTLD_LOCAL);
        if (loaded == nullptr)
            refuse("kernels need IGA: {}", dlerror());
        return loaded;
    }();
    void *function = dlsym(library, name);
    if (function == nullptr)
        refuse("{} lacks {}", NADIR_IGA_LIBRARY, name);
    return function;
}

iga_gen_t igaPlatform(Generation generation) {
    if (generation == Generation::xe3)
        return IGA_XE3;
    if (generation == Generation::xe2)
        return IGA_XE2;
    if (generation == Generation::xeLp)
        return IGA_XE;
    return generation == Generation::xeHpc ? IGA_XE_HPC : IGA_XE_HPG;
}

} // namespace nadir::emulator::eu
