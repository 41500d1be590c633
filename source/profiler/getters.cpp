// To the loader, the profiler is a driver. It is therefore loaded only into processes that use Level Zero,
// and sees their calls however they have found the loader.

#include "profiler/tables.h"

#define GETTER(name)                                                                                         \
    extern "C" [[gnu::visibility("default")]] int32_t name(uint32_t version, void *table) {                  \
        return nadir::profiler::getTable(#name, version, table);                                             \
    }
#include "getters.inc"
