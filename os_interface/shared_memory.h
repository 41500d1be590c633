#pragma once

#include "os_interface/memory.h"

#include <cstdint>
#include <functional>

namespace nadir::os {

/// Memory that has no address of its own: it can be mapped any number of times, and by other processes.
/// Any thread may use it. Failures are Errors.
class SharedMemory {
public:
    /// How another process on this machine finds it, for as long as this object lives.
    struct Reference {
        uint32_t process;
        int32_t descriptor;
        /// Together, they tell it from whatever else the descriptor may stand for by then.
        uint64_t volume;
        uint64_t file;
    };

    /// Zeroed. It takes physical memory only once touched.
    static std::shared_ptr<SharedMemory> create(size_t size);
    /// The descriptor stays the application's.
    static std::shared_ptr<SharedMemory> import(int descriptor);
    /// Takes `passed` if that is a descriptor of this process for the same memory, and otherwise goes to the
    /// process that `reference` names.
    static std::shared_ptr<SharedMemory> open(const Reference &reference, int passed);
    /// The reference to what a descriptor of the application's stands for, and its size.
    static std::pair<Reference, size_t> describe(int descriptor);

    virtual ~SharedMemory() = default;

    virtual size_t size() const = 0;
    virtual Reference reference() const = 0;

    /// A descriptor for the application: the same one, until the application closes it. If it does not, it is
    /// closed with this object.
    virtual int lend() = 0;
    /// From now on, no process can map it for writing. Mappings that exist stay as they are.
    virtual void refuseNewWriters() = 0;

    /// Replaces whatever is at `address`. All three numbers are in whole pages.
    virtual void mapAt(std::byte *address, size_t size, size_t offset, Access access) = 0;

    /// Takes the place of size() bytes of private pages, with their contents. Threads that write to them
    /// meanwhile are held up; where the system does not allow that, `stopWriters` is called first.
    virtual void replace(std::byte *pages, const std::function<void()> &stopWriters) = 0;
};

} // namespace nadir::os
