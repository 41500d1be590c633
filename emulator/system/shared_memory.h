// One sparse file that holds all the memory that programs and the emulator both map.
#pragma once

#include "system/caller.h"

#include <map>

namespace nadir::emulator {

class SharedMemory {
public:
    /// Touching a mapping of what lies beyond raises SIGBUS.
    static constexpr std::uint64_t end = std::uint64_t{1} << 56;

    SharedMemory();

    const Descriptor &file() const { return file_; }
    /// Returns the offset of a range of zeros. No offset is ever given twice.
    std::uint64_t allocate(std::uint64_t size);
    /// A range that a program has mapped keeps its contents until no mapping is left.
    void release(std::uint64_t offset, std::uint64_t size, bool wasMapped);

    /// Whether the kernel could pin these pages of the thread. It cannot pin a device's memory.
    static bool canPin(pid_t thread, std::uint64_t address, std::uint64_t size, bool forWriting);

private:
    void discard(std::uint64_t offset, std::uint64_t size) const;
    void discardUnmapped();

    Descriptor file_;
    std::uint64_t next_ = std::uint64_t{1} << 32;
    /// Sizes by offset.
    std::map<std::uint64_t, std::uint64_t> released_;
    std::uint64_t releasedSinceSweep_ = 0;
};

} // namespace nadir::emulator
