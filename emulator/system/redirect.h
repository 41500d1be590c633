// seccomp cannot change a call's arguments. Where one must change, the thread is traced for that one call.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>

namespace nadir::emulator {

/// The filter passes an mmap whose descriptor has this in its upper half, which the kernel ignores.
inline constexpr std::uint32_t redirectedMark = 1;

/// Makes a thread that waits in mmap repeat the call with another offset. `refuse` ends the call that waits,
/// and its error stands if the thread cannot be traced. Returns the wait status of a thread that has died.
std::optional<int> repeatMapping(pid_t thread, std::uint64_t offset, const std::function<void()> &refuse);

} // namespace nadir::emulator
