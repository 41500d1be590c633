// The memory that a command uses.
#pragma once

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <cstdint>

namespace nadir::backend {

/// Identifies an allocation. Ids rise, and are never used again in a process.
using ResourceId = uint64_t;

/// Stands for all memory that is in no allocation: the application's own, and virtual ranges.
inline constexpr ResourceId plainMemoryId = 0;

/// The id of the latest allocation.
inline std::atomic<ResourceId> newestResourceId{0};

/// An allocation that a command points into. The command does not keep it alive: a free waits for the queues.
struct Resource {
    /// How sure it is that the command touches it.
    enum class Use : uint8_t {
        /// A word of a value that may be a pointer, such as a member of a structure.
        Possible,
        /// A kernel's pointer argument, or the allocation under an image.
        Argument,
        /// A side of a copy, or other memory that the command itself reads or writes.
        Operand,
    };

    ResourceId id;
    const void *address;
    Use use;
};

struct Resources {
    /// The first few lie within the command: allocating for them would add a third to the cost of an append.
    boost::container::small_vector<Resource, 4> named;
    /// A kernel may also follow pointers into any allocation that exists when it is submitted.
    bool indirect = false;
};

} // namespace nadir::backend
