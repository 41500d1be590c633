#pragma once

#include <cstdint>

namespace nadir::profiler {

/// What the driver's table getter of that name does, with the profiler's hooks in the place of some entries.
/// The types are those of the getter, without Level Zero's headers, which give each a table of its own.
int32_t getTable(const char *getter, uint32_t version, void *table);

} // namespace nadir::profiler
