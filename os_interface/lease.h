#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace nadir::os {

/// Tells the owner of something whether other processes still use it. The owner creates a lease, and each
/// user joins it. A user leaves when its object is destroyed, or when its process ends.
class Lease {
public:
    static std::shared_ptr<Lease> create();
    /// It takes the right to look into the descriptors of `process`, which owns the lease or has joined it.
    /// Throws INSUFFICIENT_PERMISSIONS without that right, and INVALID_ARGUMENT if the lease has ended.
    static std::shared_ptr<Lease> join(uint32_t process, uint64_t name);
    /// The label of the lease that a descriptor of the application's stands for. Empty for any other file.
    static std::string labelOf(int descriptor);

    static constexpr size_t mostLabelBytes = 64;

    virtual ~Lease() = default;

    /// What join() takes, with the number of this process. Never 0.
    virtual uint64_t name() const = 0;
    /// A descriptor for the application, as from SharedMemory::lend(). It stands for a file that holds
    /// nothing but the label of the owner's first call, and that nobody can write to.
    virtual int lend(std::string_view label) = 0;
    /// For the owner. Returns false while the lease has a user. After true, nobody can join.
    virtual bool tryToEnd() noexcept = 0;
};

} // namespace nadir::os
