// Makes one allocation of the engine throw std::bad_alloc.
#pragma once

namespace nadir::backend::fake {

/// While it lives, this thread's allocations are counted and may fail, or else are exempt, as they are at
/// first.
class AllocationScope {
public:
    explicit AllocationScope(bool mayFail);
    AllocationScope(const AllocationScope &) = delete;
    AllocationScope &operator=(const AllocationScope &) = delete;
    ~AllocationScope();

private:
    bool before_;
};

/// Lets `count` allocations succeed, on any threads, and fails the next.
void failAllocationAfter(long count);
/// Returns whether the allocation has failed.
bool stopFailingAllocations();

} // namespace nadir::backend::fake
