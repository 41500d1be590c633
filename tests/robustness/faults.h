// Makes one call of the C library's fail. The program has its own definitions of them, which the driver finds
// first.
#pragma once

#include <array>
#include <cstdint>

namespace faults {

/// `Death` is of the process, in the middle of a write. `HelperDeath` is the compiler's, while it works.
enum class Kind : uint8_t { Allocation, Open, Ioctl, Mapping, Thread, Spawn, Write, Death, HelperDeath };

/// The call of that kind after `passing` others fails.
void plan(Kind kind, long passing);
void cancel();
bool hasHappened();

/// On the first thread, calls count only while one of these lives. Other threads are the driver's.
struct InDriver {
    InDriver();
    InDriver(const InDriver &) = delete;
    InDriver &operator=(const InDriver &) = delete;
    ~InDriver();
};

/// Blocks that have been allocated and not freed.
long liveBlocks();

} // namespace faults
