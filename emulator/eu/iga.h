// Intel's assembler library, loaded on first use. Its folder may hold a newer C library, which a run path
// would bring in.
#pragma once

#include "eu/walker.h"

#include <iga/kv.h>

namespace nadir::emulator::eu {

void *findInIga(const char *name);
iga_gen_t igaPlatform(Generation generation);

} // namespace nadir::emulator::eu

/// IGA's function of that name.
#define NADIR_IGA(name)                                                                                      \
    [] {                                                                                                     \
        static auto *const function =                                                                        \
            reinterpret_cast<decltype(&(name))>(nadir::emulator::eu::findInIga(#name));                      \
        return function;                                                                                     \
    }()
